#include "layer/commands/checkers/source_sampler.hpp"

#include <cstring>
#include <span>

#include "common/platform/side_stack.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {
namespace {

// Gives `visit` the address of each piece of the sample, and the piece's place in it. No piece
// crosses the end of a page. It stops, and returns false, as soon as `visit` does.
template <class Bytes>
bool for_each_piece(AddressRange source, std::span<Bytes> sample, auto visit) {
  const auto by_page = [&](std::uintptr_t address, std::span<Bytes> piece) {
    const std::size_t in_page = small_page_bytes - address % small_page_bytes;
    if (piece.size() <= in_page) return visit(address, piece);
    return visit(address, piece.first(in_page)) && visit(address + in_page, piece.subspan(in_page));
  };
  if (source.bytes() <= sample.size()) return by_page(source.start, sample.first(source.bytes()));
  return by_page(source.start, sample.first(32)) &&
         by_page(source.start + source.bytes() / 2, sample.subspan(32, 16)) &&
         by_page(source.end - 16, sample.subspan(48, 16));
}

}  // namespace

bool SourceSampler::is_readable(std::uintptr_t page) {
  std::uintptr_t& known = readable_pages_[place_of_address<3>(page)];
  if (known != page && is_readable_word(page)) known = page;
  return known == page && page != 0;
}

// No other thread can take away the stack of this one, or the data of a module that stays loaded.
bool SourceSampler::stays_mapped(std::uintptr_t page) {
  if (page != lasting_page_ && page != passing_page_) {
    const std::uintptr_t end = page + small_page_bytes;
    const bool lasts =
        stack_of_this_thread().covers({page, end}) || modules_.is_permanent(page + 1);
    (lasts ? lasting_page_ : passing_page_) = page;
  }
  return page == lasting_page_;
}

// The program has promised that the source stays until the write has finished.
bool SourceSampler::take(AddressRange source, HostSample& sample) {
  return for_each_piece<std::byte>(source, sample, [&](std::uintptr_t address, auto piece) {
    if (!is_readable(page_of(address))) return false;
    copy_unchecked(address, piece);
    return true;
  });
}

Comparison SourceSampler::compare(AddressRange source, const HostSample& sample) {
  if (source == unchanged_source_ && std::memcmp(&sample, &unchanged_sample_, sizeof sample) == 0)
    return Comparison::same;
  Comparison result = Comparison::same;
  const auto is_same = [&](std::uintptr_t address, std::span<const std::byte> piece) {
    if (!stays_mapped(page_of(address))) {
      result = reader_.compare(address, piece);
    } else if (!is_readable(page_of(address))) {
      result = Comparison::gone;
    } else {
      HostSample now;
      copy_unchecked(address, std::span(now).first(piece.size()));
      if (std::memcmp(now.data(), piece.data(), piece.size()) != 0) result = Comparison::changed;
    }
    return result == Comparison::same;
  };
  if (for_each_piece<const std::byte>(source, sample, is_same)) {
    unchanged_source_ = source;
    unchanged_sample_ = sample;
  }
  return result;
}

void SourceSampler::forget() {
  reader_.finish();
  readable_pages_ = {};
  lasting_page_ = passing_page_ = 0;
  unchanged_source_ = {};
}

}  // namespace clleak::layer
