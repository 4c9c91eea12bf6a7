#include "tools/cli/read/ledger_packing.hpp"

#include <zlib.h>

#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "common/ledger/layout.hpp"

namespace clleak {
namespace {

// That is 15 MiB.
constexpr std::size_t most_packed_chunks = 80;
constexpr std::size_t largest_packed = ledger::chunk_offset(most_packed_chunks);

// The file is this, and then the pages that are not all zeros, compressed. To compress the others
// too would take most of the time.
struct PackedHeader {
  std::array<char, 8> magic = {'c', 'l', 'p', 'a', 'c', 'k', 'e', 'd'};
  std::uint64_t ledger_bytes = 0;
  std::uint64_t pages = 0;
};

struct PackedPage {
  std::uint64_t offset = 0;
  std::array<char, 4096> bytes{};
};

// Empty if the file cannot be read.
std::vector<PackedPage> pages_in_use(const UniqueFd& file, std::uint64_t ledger_bytes) {
  const PackedPage blank;
  std::vector<PackedPage> pages;
  for (PackedPage page; page.offset < ledger_bytes; page.offset += page.bytes.size()) {
    if (read_at(file, page.offset, std::as_writable_bytes(std::span(page.bytes))) !=
        std::ssize(page.bytes))
      return {};
    if (std::memcmp(page.bytes.data(), blank.bytes.data(), page.bytes.size()) != 0)
      pages.push_back(page);
  }
  return pages;
}

}  // namespace

void pack_ledger(const std::string& path) {
  UniqueFd file = open_file(path, OpenFor::reading);
  const auto header = std::make_unique<ledger::Header>();
  read_at(file, 0, std::as_writable_bytes(std::span(header.get(), 1)));
  if (header->magic != ledger::magic || header->version != ledger::version ||
      header->chunk_count > most_packed_chunks)
    return;
  PackedHeader packed{.ledger_bytes = ledger::chunk_offset(header->chunk_count)};
  const std::vector<PackedPage> pages = pages_in_use(file, packed.ledger_bytes);
  packed.pages = pages.size();
  file.reset();  // Windows replaces no file that is open

  const uLong plain_bytes = pages.size() * sizeof(PackedPage);
  uLongf bytes = compressBound(plain_bytes);
  std::string content(sizeof packed + bytes, '\0');
  std::memcpy(content.data(), &packed, sizeof packed);
  if (pages.empty() ||
      compress2(reinterpret_cast<Bytef*>(&content[sizeof packed]), &bytes,
                reinterpret_cast<const Bytef*>(pages.data()), plain_bytes, Z_BEST_SPEED) != Z_OK)
    return;
  content.resize(sizeof packed + bytes);

  const std::string draft = path + ".packing";
  const bool is_written = write_all(open_file(draft, OpenFor::creating).get(), content);
  if (!is_written || !rename_file(draft, path)) remove_file(draft);
}

std::optional<std::string> unpack_ledger(const UniqueFd& file) {
  PackedHeader packed{.magic = {}};
  read_at(file, 0, std::as_writable_bytes(std::span(&packed, 1)));
  if (packed.magic != PackedHeader().magic) return {};
  const std::string damaged;
  std::string content;
  read_up_to(file, 2 * largest_packed, content);
  if (content.size() < sizeof packed || packed.ledger_bytes > largest_packed ||
      packed.pages > largest_packed / sizeof(PackedPage::bytes))
    return damaged;

  std::vector<PackedPage> pages(packed.pages);
  uLongf bytes = pages.size() * sizeof(PackedPage);
  if (uncompress(reinterpret_cast<Bytef*>(pages.data()), &bytes,
                 reinterpret_cast<const Bytef*>(&content[sizeof packed]),
                 content.size() - sizeof packed) != Z_OK)
    return damaged;
  content.assign(packed.ledger_bytes, '\0');
  for (const PackedPage& page : pages) {
    if (page.offset > content.size() || content.size() - page.offset < page.bytes.size())
      return damaged;
    std::ranges::copy(page.bytes, &content[page.offset]);
  }
  return content;
}

}  // namespace clleak
