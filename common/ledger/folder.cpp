#include "common/ledger/folder.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <utility>
#include <vector>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"

namespace clleak {

std::string user_folder_name() { return user_folder_prefix + std::to_string(this_user()); }

std::string make_user_folder() {
  std::string temporary = environment_variable("TMPDIR");
  if (temporary.empty()) temporary = "/tmp";
  std::error_code error;
  std::string folder = std::filesystem::canonical(temporary, error) / user_folder_name();
  if (error) throw_system_error(temporary, error.value());
  make_private_folder(folder);
  return folder;
}

void remove_stale_ledgers(const std::string& user_folder) {
  using namespace std::chrono;
  constexpr auto longest_stay = days(3);
  constexpr auto time_to_lock = minutes(1);  // a file or folder is made first and locked next
  const auto now = system_clock::now();
  std::vector<std::pair<system_clock::time_point, std::string>> stale;
  std::vector<std::string> abandoned_runs;
  std::vector<std::string> entries = entries_of(user_folder);
  while (!entries.empty()) {
    const std::string path = std::move(entries.back());
    entries.pop_back();
    const bool is_run = path.substr(path.rfind('/') + 1).starts_with(run_folder_prefix);
    if (!is_run && !path.ends_with(ledger_extension)) continue;
    const std::optional<FileStatus> status = file_status(path);
    if (!status || status->is_link) continue;
    const UniqueFd file = open_file(path, OpenFor::reading);
    if (!file || is_locked(file)) continue;
    const bool is_new = now - status->modified < time_to_lock;
    if (is_run) {
      const std::vector<std::string> ledgers = entries_of(path);
      entries.insert(entries.end(), ledgers.begin(), ledgers.end());
      if (!ledgers.empty() || !is_new) abandoned_runs.push_back(path);
    } else if (status->size > 0 || !is_new) {
      stale.emplace_back(status->modified, path);
    }
  }

  std::sort(stale.begin(), stale.end(), std::greater());
  for (std::size_t i = 0; i < stale.size(); ++i) {
    const auto& [modified, path] = stale[i];
    if (i >= most_stale_ledgers || now - modified > longest_stay) remove_file(path);
  }
  for (const std::string& run : abandoned_runs) remove_folder_if_empty(run);
}

}  // namespace clleak
