#include "common/ledger/folder.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <utility>
#include <vector>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

using WallTime = std::chrono::system_clock::time_point;

// When a ledger, or anything in a run's folder, was last written. Nothing if it may be in use.
std::optional<WallTime> time_of_abandoning(const std::string& path, bool is_run) {
  std::vector<std::string> files = is_run ? entries_of(path) : std::vector<std::string>();
  const bool is_empty_run = is_run && files.empty();
  files.push_back(path);
  WallTime newest;
  for (const std::string& name : files) {
    const std::optional<FileStatus> status = file_status(name);
    if (!status || status->is_link) return {};
    const UniqueFd file = open_file(name, OpenFor::reading);
    if (!file || is_locked(file)) return {};
    // A file or folder is made first, and locked next.
    const bool is_new =
        std::chrono::system_clock::now() - status->modified < std::chrono::minutes(1);
    const bool is_folder = is_run && name == path;
    if (is_new && (is_folder ? is_empty_run : status->size == 0)) return {};
    if (!is_folder) newest = std::max(newest, status->modified);
  }
  return newest;
}

}  // namespace

std::string run_folder_prefix_of(int launcher) {
  return run_folder_prefix + std::to_string(launcher) + "-";
}

std::string run_file_name(int pid, std::int64_t started, const char* extension) {
  return std::to_string(pid) + "-" + std::to_string(started) + extension;
}

std::string user_folder_name() { return user_folder_prefix + std::to_string(this_user()); }

std::string make_user_folder() {
  const std::string temporary = temporary_folder();
  std::error_code error;
  std::string folder =
      (std::filesystem::canonical(temporary, error) / user_folder_name()).generic_string();
  if (error) throw_system_error(temporary, error.value());
  make_private_folder(folder);
  return folder;
}

void remove_stale_ledgers(const std::string& user_folder) {
  std::vector<std::pair<WallTime, std::string>> stale;
  for (const std::string& path : entries_of(user_folder)) {
    const bool is_run = last_part_of(path).starts_with(run_folder_prefix);
    if (!is_run && !path.ends_with(ledger_extension)) continue;
    if (const auto time = time_of_abandoning(path, is_run)) stale.emplace_back(*time, path);
  }

  std::sort(stale.begin(), stale.end(), std::greater());
  const WallTime oldest_kept = std::chrono::system_clock::now() - std::chrono::days(3);
  for (std::size_t i = 0; i < stale.size(); ++i) {
    const auto& [time, path] = stale[i];
    if (i < most_stale_ledgers && time >= oldest_kept) continue;
    for (const std::string& file : entries_of(path)) remove_file(file);
    remove_folder_if_empty(path);
    remove_file(path);
  }
}

}  // namespace clleak
