#include "tools/cli/read/ledger_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "common/ledger/folder.hpp"
#include "common/platform/mappings.hpp"
#include "common/platform/processes.hpp"

namespace clleak {
namespace {

namespace fs = std::filesystem;

// Whatever TMPDIR the process has.
std::vector<std::string> mapped_ledgers(int pid) {
  std::vector<std::string> ledgers;
  for (const auto& [end, path] : mappings_of(std::to_string(pid))) {
    if (!path.ends_with(ledger_extension)) continue;
    if (std::ranges::count(ledgers, path) == 0) ledgers.push_back(path);
  }
  return ledgers;
}

// Empty unless the process is a launcher.
std::string open_run_folder(int pid) {
  for (const std::string& file : open_files_of(pid)) {
    const fs::path folder = file;
    if (folder.filename().string().starts_with(run_folder_prefix) &&
        folder.parent_path().filename().string().starts_with(user_folder_prefix)) {
      return folder;
    }
  }
  return {};
}

std::vector<std::string> files_in(const std::string& folder, const char* extension) {
  std::vector<std::string> files = entries_of(folder);
  std::erase_if(files, [&](const std::string& file) { return !file.ends_with(extension); });
  return files;
}

}  // namespace

std::vector<std::string> ledgers_in(const std::string& folder) {
  return files_in(folder, ledger_extension);
}

std::vector<std::string> inner_reports_in(const std::string& folder) {
  return files_in(folder, inner_report_extension);
}

std::vector<std::string> run_folders_of(int pid) {
  if (!mapped_ledgers(pid).empty()) return {};
  if (std::string folder = open_run_folder(pid); !folder.empty()) return {folder};
  std::vector<std::string> folders = entries_of(make_user_folder());
  std::erase_if(folders, [&](const std::string& folder) {
    return !fs::path(folder).filename().string().starts_with(run_folder_prefix_of(pid));
  });
  return folders;
}

std::vector<std::string> ledgers_of_process(int pid) {
  // An earlier process may have had the same pid, so a running one is asked first.
  if (auto mapped = mapped_ledgers(pid); !mapped.empty()) return mapped;
  std::vector<std::string> ledgers;
  for (const std::string& folder : run_folders_of(pid))
    std::ranges::move(ledgers_in(folder), std::back_inserter(ledgers));
  if (!ledgers.empty()) return ledgers;

  const std::string user_folder = make_user_folder();
  std::vector<std::string> folders = entries_of(user_folder);
  folders.emplace_back(user_folder);
  for (const std::string& folder : folders) {
    for (std::string& path : ledgers_in(folder)) {
      if (pid_of_ledger(path) == pid) ledgers.push_back(std::move(path));
    }
  }
  return ledgers;
}

std::vector<std::string> required_ledgers_of(int pid) {
  std::vector<std::string> ledgers = ledgers_of_process(pid);
  if (!ledgers.empty()) return ledgers;
  throw std::runtime_error(
      fmt::format("no ledger for process {}: it has not loaded the layer, has been reported, or "
                  "died with another TMPDIR",
                  pid));
}

std::vector<std::string> ledgers_in_use() {
  std::vector<std::string> ledgers;
  for (const int pid : processes_of_this_user())
    std::ranges::move(mapped_ledgers(pid), std::back_inserter(ledgers));
  return ledgers;
}

bool has_mapped(int pid, const std::string& ledger) {
  return std::ranges::any_of(mapped_ledgers(pid), [&](const std::string& path) {
    return fs::path(path).filename() == fs::path(ledger).filename();
  });
}

int pid_of_ledger(const std::string& path) {
  const std::string name = fs::path(path).filename();
  int pid = 0;
  std::from_chars(name.data(), name.data() + name.size(), pid);
  return pid;
}

void discard_ledger(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  const bool in_run_folder = folder.parent_path().filename() == user_folder_name();
  if (!in_run_folder && folder.filename() != user_folder_name()) return;
  // A launcher that is still waiting needs it for its own report.
  if (in_run_folder && is_locked(open_file(folder, OpenFor::reading))) return;
  remove_file(path);
  if (in_run_folder) remove_folder_if_empty(folder);  // succeeds for the run's last process
}

}  // namespace clleak
