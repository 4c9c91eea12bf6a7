#include "tools/cli/read/ledger_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <this_system/traits.hpp>

#include "common/ledger/folder.hpp"
#include "common/platform/files.hpp"
#include "tools/cli/read/running_processes.hpp"

namespace clleak {
namespace {

namespace fs = std::filesystem;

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

std::vector<std::string> all_ledgers_of_user() {
  const std::string user_folder = make_user_folder();
  std::vector<std::string> folders = entries_of(user_folder);
  folders.emplace_back(user_folder);
  std::vector<std::string> ledgers;
  for (const std::string& folder : folders)
    std::ranges::move(ledgers_in(folder), std::back_inserter(ledgers));
  return ledgers;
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

  ledgers = all_ledgers_of_user();
  std::erase_if(ledgers, [&](const std::string& path) { return pid_of_ledger(path) != pid; });
  return ledgers;
}

std::vector<std::string> required_ledgers_of(int pid) {
  std::vector<std::string> ledgers = ledgers_of_process(pid);
  if (!ledgers.empty()) return ledgers;
  throw std::runtime_error(
      fmt::format("no ledger for process {}: it has not loaded the layer, has been reported, or "
                  "died with another {}",
                  pid, this_system::temporary_variable));
}

bool has_mapped(int pid, const std::string& ledger) {
  return std::ranges::any_of(mapped_ledgers(pid), [&](const std::string& path) {
    return fs::path(path).filename() == fs::path(ledger).filename();
  });
}

int pid_of_ledger(const std::string& path) {
  const std::string name = fs::path(path).filename().string();
  int pid = 0;
  std::from_chars(name.data(), name.data() + name.size(), pid);
  return pid;
}

void discard_ledger(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  const bool in_run_folder = folder.parent_path().filename() == user_folder_name();
  if (!in_run_folder && folder.filename() != user_folder_name()) return;
  // A launcher that is still waiting needs it for its own report.
  if (in_run_folder && is_folder_held(folder.string()).value_or(false)) return;
  remove_file(path);
  if (in_run_folder)
    remove_folder_if_empty(folder.string());  // succeeds for the run's last process
}

}  // namespace clleak
