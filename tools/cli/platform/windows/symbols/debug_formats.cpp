#include "tools/cli/symbols/debug_formats.hpp"

#include <cstring>

#include "common/options/option_table.hpp"
#include "tools/cli/platform/windows/symbols/image_file.hpp"
#include "tools/cli/read/build_id.hpp"

namespace clleak {
namespace {

// A PDB file is made of blocks. Its header leads to a directory, which has the size of each stream
// and then the blocks of each. The GUID is in stream 1. DbgHelp could tell it too, but not Wine's.
std::string guid_in_pdb(std::span<const std::byte> file) {
  constexpr std::string_view magic = "Microsoft C/C++ MSF 7.00";
  if (file.size() < magic.size() || std::memcmp(file.data(), magic.data(), magic.size()) != 0)
    return {};
  const auto number_at = [&](std::uint64_t offset) -> std::uint64_t {
    std::uint32_t number = 0;
    if (offset < file.size() - sizeof number) std::memcpy(&number, &file[offset], sizeof number);
    return number;
  };
  const std::uint64_t block = number_at(32);
  if (block == 0) return {};
  const auto in_directory = [&](std::uint64_t index) {
    const std::uint64_t its_block = number_at(number_at(52) * block + 4 * index / block * 4);
    return number_at(its_block * block + 4 * index % block);
  };
  const std::uint64_t streams = in_directory(0);
  const std::uint64_t blocks_of_stream_0 =
      in_directory(1) == UINT32_MAX ? 0 : (in_directory(1) + block - 1) / block;
  const std::uint64_t guid = in_directory(1 + streams + blocks_of_stream_0) * block + 12;
  return guid < file.size() - sizeof(GUID) ? build_id_text(&file[guid], sizeof(GUID)) : "";
}

}  // namespace

DebugContent debug_content_of(const std::string& path) {
  const ImageFile file(path);
  if (std::string guid = guid_in_pdb(file.content()); !guid.empty())
    return {std::move(guid), true, true};
  const Image image = file.image();
  const std::string id = image.build_id();
  return {build_id_text(id.data(), id.size()), image.find_section(".debug_info") != nullptr,
          image.has_symbol_table()};
}

void check_downloads() { check_is_offered("debuginfod"); }

// No option leads here, since that one is refused.
std::string installed_or_fetched(const std::string& /*build_id*/) { return {}; }

}  // namespace clleak
