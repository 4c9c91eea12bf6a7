#include "tools/cli/symbols/debug_formats.hpp"

#include <algorithm>

#include "tools/cli/platform/linux/symbols/debuginfod.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {

DebugContent debug_content_of(const std::string& path) {
  const ElfFile file(path);
  return {file.build_id(), file.has_debug_information(),
          file.has_section(".symtab") || file.has_section(".debug_str")};
}

std::string installed_or_fetched(const std::string& build_id) {
  const std::string installed = "/usr/lib/debug/.build-id/" + build_id.substr(0, 2) + "/" +
                                build_id.substr(std::min<std::size_t>(2, build_id.size())) +
                                ".debug";
  return ElfFile(installed).build_id() == build_id ? installed : fetch_debug_file(build_id);
}

}  // namespace clleak
