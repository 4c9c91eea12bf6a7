// The user's private folder for ledgers, and keeping it tidy.
#pragma once

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "clleak/shared/posix.hpp"

namespace clleak {

inline constexpr const char* ledger_extension = ".ledger";
inline constexpr const char* user_folder_prefix = "clleak-";
inline constexpr const char* run_folder_prefix = "run-";

inline std::string user_folder_name() { return user_folder_prefix + std::to_string(::geteuid()); }

// The user's private folder for ledgers, made if it is missing. The path is absolute.
inline std::string make_user_folder() {
  std::string temporary = environment_variable("TMPDIR");
  if (temporary.empty()) temporary = "/tmp";
  const std::unique_ptr<char, void (*)(void*)> resolved(::realpath(temporary.c_str(), nullptr),
                                                        std::free);
  if (!resolved) throw_system_error(temporary);

  std::string folder = resolved.get() + ("/" + user_folder_name());
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_system_error(folder);
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0) throw_system_error(folder);
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw_system_error(folder + " is not a private folder of this user", EPERM);
  }
  return folder;
}

inline bool is_locked(const UniqueFd& file) {
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// Sorted. Empty if the folder cannot be listed.
inline std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

// A process that dies with no wrapper leaves its ledger for `clleak report`. This many stay, for
// this long.
inline constexpr std::size_t most_stale_ledgers = 16;
inline constexpr std::time_t stale_ledger_seconds = 3 * 24 * 60 * 60;

// Leaves alone whatever a process or a wrapper still has locked.
inline void remove_stale_ledgers(const std::string& user_folder) {
  constexpr std::time_t seconds_to_lock = 60;  // a file or folder is made first and locked next
  const std::time_t now = std::time(nullptr);
  std::vector<std::pair<std::pair<std::time_t, long>, std::string>> stale;
  std::vector<std::string> abandoned_runs;
  std::vector<std::filesystem::path> entries = entries_of(user_folder);
  while (!entries.empty()) {
    const std::filesystem::path path = std::move(entries.back());
    entries.pop_back();
    const bool is_run = path.filename().string().starts_with(run_folder_prefix);
    if (!is_run && path.extension() != ledger_extension) continue;
    const UniqueFd file = open_file(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    struct stat status {};
    if (::fstat(file.get(), &status) != 0 || is_locked(file)) continue;
    const bool is_new = now - status.st_mtime < seconds_to_lock;
    if (is_run) {
      const std::vector<std::filesystem::path> ledgers = entries_of(path);
      entries.insert(entries.end(), ledgers.begin(), ledgers.end());
      if (!ledgers.empty() || !is_new) abandoned_runs.push_back(path);
    } else if (status.st_size > 0 || !is_new) {
      stale.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, path});
    }
  }

  std::sort(stale.begin(), stale.end(), std::greater());
  for (std::size_t i = 0; i < stale.size(); ++i) {
    const auto& [time, path] = stale[i];
    if (i >= most_stale_ledgers || now - time.first > stale_ledger_seconds) ::unlink(path.c_str());
  }
  for (const std::string& run : abandoned_runs) ::rmdir(run.c_str());  // if it is empty now
}

}  // namespace clleak
