#include "tools/cli/symbols/debug_files.hpp"

#include <filesystem>
#include <stdexcept>

#include "tools/cli/symbols/debug_formats.hpp"

namespace clleak {
namespace {

void add_debug_files(const std::string& folder, std::map<std::string, std::string>& by_build_id) {
  using Walk = std::filesystem::recursive_directory_iterator;
  std::error_code error;
  for (Walk entry(folder, std::filesystem::directory_options::skip_permission_denied, error);
       entry != Walk(); entry.increment(error)) {
    if (!entry->is_regular_file(error)) continue;
    // The stripped copy may lie there too, and has the same build id.
    const std::string path = entry->path().generic_string();
    const DebugContent content = debug_content_of(path);
    if (content.has_lines) {
      by_build_id[content.build_id] = path;
    } else if (content.has_names) {
      by_build_id.try_emplace(content.build_id, path);
    }
  }
}

}  // namespace

void DebugFiles::check(const Options& options) {
  if (options.debuginfod) check_downloads();
  for (const std::string& folder : options.debug_dirs) {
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
  const auto [file, is_new] = by_build_id_->try_emplace(build_id);
  if (is_new && may_download_) file->second = installed_or_fetched(build_id);
  return file->second;
}

}  // namespace clleak
