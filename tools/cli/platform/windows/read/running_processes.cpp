// Windows does not list a process's files, so this goes by the names and locks in the user's
// folder. It misses a process with another TMP.
#include "tools/cli/read/running_processes.hpp"

#include <algorithm>

#include "common/ledger/folder.hpp"
#include "common/platform/files.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/read/ledger_files.hpp"

namespace clleak {

std::vector<std::string> ledgers_in_use() {
  std::vector<std::string> ledgers = all_ledgers_of_user();
  std::erase_if(ledgers, [](const std::string& path) {
    return !is_locked(open_file(path, OpenFor::reading));
  });
  return ledgers;
}

std::vector<std::string> mapped_ledgers(int pid) {
  std::vector<std::string> ledgers = all_ledgers_of_user();
  std::erase_if(ledgers, [&](const std::string& path) {
    return pid_of_ledger(path) != pid || !is_locked(open_file(path, OpenFor::reading));
  });
  return ledgers;
}

std::string open_run_folder(int pid) {
  for (const std::string& folder : entries_of(make_user_folder())) {
    if (file_name_in(folder).starts_with(run_folder_prefix_of(pid)) &&
        is_folder_held(folder).value_or(false))
      return folder;
  }
  return {};
}

// No layer starts a report here, so none has a run to share its files with.
std::chrono::system_clock::time_point start_of_run(
    std::chrono::system_clock::time_point layer_started) {
  return layer_started;
}

}  // namespace clleak
