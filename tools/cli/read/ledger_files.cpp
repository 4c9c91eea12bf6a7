#include "tools/cli/read/ledger_files.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "clleak/shared/run_protocol.hpp"

namespace clleak {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

}  // namespace

std::vector<std::string> ledgers_in(const std::string& folder) {
  std::vector<std::string> ledgers;
  for (const fs::path& entry : entries_of(folder)) {
    if (entry.extension() == ledger_extension) ledgers.push_back(entry);
  }
  return ledgers;
}

std::vector<std::string> ledgers_of_process(int pid) {
  const std::string user_folder = make_user_folder();
  std::vector<fs::path> folders = entries_of(user_folder);
  folders.emplace_back(user_folder);
  std::vector<std::string> ledgers;
  for (const fs::path& folder : folders) {
    for (std::string& path : ledgers_in(folder)) {
      if (pid_of_ledger(path) == pid) ledgers.push_back(std::move(path));
    }
  }
  return ledgers;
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
  // A wrapper that is still waiting needs it for its own report.
  if (in_run_folder && is_locked(open_file(folder, O_RDONLY))) return;
  ::unlink(path.c_str());
  if (in_run_folder) ::rmdir(folder.c_str());  // succeeds for the run's last process
}

}  // namespace clleak
