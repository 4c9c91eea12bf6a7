#include "tools/cli/symbols/debug_files.hpp"

#include <filesystem>
#include <stdexcept>

#include "tools/cli/symbols/elf_file.hpp"

namespace clleak {
namespace {

void add_debug_files(const std::string& folder, std::map<std::string, std::string>& by_build_id) {
  using Walk = std::filesystem::recursive_directory_iterator;
  std::error_code error;
  for (Walk entry(folder, std::filesystem::directory_options::skip_permission_denied, error);
       entry != Walk(); entry.increment(error)) {
    if (!entry->is_regular_file(error)) continue;
    // The stripped copy may lie there too, and has the same build id.
    const ElfFile file(entry->path());
    if (file.has_debug_information()) {
      by_build_id[file.build_id()] = entry->path();
    } else if (file.has_section(".symtab") || file.has_section(".debug_str")) {
      by_build_id.try_emplace(file.build_id(), entry->path());
    }
  }
}

}  // namespace

void DebugFiles::check(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    std::error_code error;
    const std::filesystem::directory_iterator first(folder, error);
    if (error)
      throw std::runtime_error("--debug-dir: cannot read the folder " + folder + ": " +
                               error.message());
  }
}

std::string DebugFiles::find(const std::string& build_id) {
  if (build_id.empty()) return {};
  if (!by_build_id_) {
    by_build_id_.emplace();
    for (const std::string& folder : folders_) add_debug_files(folder, *by_build_id_);
  }
  const auto found = by_build_id_->find(build_id);
  return found != by_build_id_->end() ? found->second : "";
}

}  // namespace clleak
