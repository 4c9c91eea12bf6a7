#include "layer/objects/memory_history.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <span>

#include "common/platform/fences.hpp"
#include "common/platform/inlining.hpp"

namespace clleak::layer {

void MemoryHistory::begin_change(ledger::Nanoseconds time) {
  // A thread can be overtaken between reading the clock and getting the lock.
  time_of_change_ = std::max(time, open_.now.from);
  if (high_is_now_) open_.high.until = time_of_change_;
  if (has_high_ && ends_stretch(time)) close_stretch();
}

void MemoryHistory::save_high(Index stack, ledger::MemoryShare& share) {
  holders_[stack / 64] |= std::uint64_t{1} << (stack % 64);
  if (share.high_number == open_.high_number) return;
  share.count_at_high = static_cast<std::uint32_t>(share.now.count);
  share.bytes_at_high = share.now.bytes;
  order_stores();  // so that the share is right wherever SIGKILL finds it
  share.high_number = open_.high_number;
}

void MemoryHistory::end_change(std::uint64_t bytes, std::uint64_t held_bytes) {
  open_.now = {time_of_change_, 0, bytes, held_bytes};
  high_is_now_ = !has_high_ || bytes > open_.high.bytes;
  if (!high_is_now_) return;
  has_high_ = true;
  open_.high = open_.now;
  ++open_.high_number;
}

template <class AmountOf>
void MemoryHistory::keep(const ledger::MemoryLevel& level, AmountOf amount_of) {
  while (moment_count_ == most_moments || writer_.records_in_use() >= most_records)
    double_the_stretches();

  std::size_t count = 0;  // in a heap that has the smallest on top
  const std::size_t words = (ledger_.size<ledger::StackRecord>() + 63) / 64;
  for (std::size_t word = 0; word < words; ++word) {
    for (std::uint64_t left = holders_[word]; left != 0; left &= left - 1) {
      const int bit = std::countr_zero(left);
      const auto stack = static_cast<Index>(word * 64 + bit);
      const ledger::MemoryShare& share = ledger_.at<ledger::StackRecord>(stack).memory;
      // The high of a stretch is kept before its last level, so no later moment needs this stack.
      if (share.now.count == 0) holders_[word] &= ~(std::uint64_t{1} << bit);
      const ledger::Amount amount = amount_of(share);
      if (amount.count == 0) continue;
      largest_[count++] = {stack, static_cast<std::uint32_t>(amount.count), amount.bytes};
      const auto heap = std::span(largest_).first(count);
      std::ranges::push_heap(heap, std::greater(), &ledger::Holding::bytes);
      if (count <= most_holdings) continue;
      std::ranges::pop_heap(heap, std::greater(), &ledger::Holding::bytes);
      --count;
    }
  }
  for (const ledger::Holding& holding : std::span(largest_).first(count)) writer_.add(holding);
  if (const Index moment = writer_.finish(level)) moments_[moment_count_++] = moment;
}

CLLEAK_RARE_PATH void MemoryHistory::close_stretch() {
  const KeepErrno keep_errno;
  if (!high_is_now_)
    keep(open_.high, [&](const ledger::MemoryShare& share) { return share.at_high_of(open_); });
  ledger::MemoryLevel last = open_.now;
  last.until = time_of_change_;
  keep(last, [](const ledger::MemoryShare& share) { return share.now; });
  has_high_ = false;
}

// No record moves or changes, so the history is whole wherever SIGKILL finds it.
void MemoryHistory::double_the_stretches() {
  ++open_.length_bits;
  const auto stretch_of = [&](Index moment) {
    return open_.stretch_at(writer_.at(moment).level.from);
  };
  std::size_t kept = 0;
  for (std::size_t first = 0, end = 0; first < moment_count_; first = end) {
    while (end < moment_count_ && stretch_of(moments_[end]) == stretch_of(moments_[first])) ++end;
    const auto stretch = std::span(moments_).first(end).subspan(first);
    const Index last = stretch.back();
    const Index highest = *std::ranges::max_element(
        stretch, {}, [&](Index moment) { return writer_.at(moment).level.bytes; });
    for (const Index moment : stretch) {
      if (moment == last || moment == highest) {
        moments_[kept++] = moment;
      } else {
        writer_.erase(moment);
      }
    }
  }
  moment_count_ = kept;
}

}  // namespace clleak::layer
