#include "tools/cli/read/running_processes.hpp"

#include <algorithm>
#include <filesystem>

#include "common/ledger/folder.hpp"
#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/linux/ancestors.hpp"
#include "common/platform/linux/other_processes.hpp"
#include "common/text/strings.hpp"

namespace clleak {

// Whatever TMPDIR the process has.
std::vector<std::string> mapped_ledgers(int pid) {
  std::vector<std::string> ledgers;
  for (const auto& [end, path] : mappings_of(std::to_string(pid))) {
    if (!path.ends_with(ledger_extension)) continue;
    if (std::ranges::count(ledgers, path) == 0) ledgers.push_back(path);
  }
  return ledgers;
}

std::string open_run_folder(int pid) {
  for (const std::string& file : open_files_of(pid)) {
    const std::filesystem::path folder = file;
    if (folder.filename().string().starts_with(run_folder_prefix) &&
        folder.parent_path().filename().string().starts_with(user_folder_prefix)) {
      return folder;
    }
  }
  return {};
}

std::vector<std::string> ledgers_in_use() {
  std::vector<std::string> ledgers;
  for (const int pid : processes_of_this_user())
    std::ranges::move(mapped_ledgers(pid), std::back_inserter(ledgers));
  return ledgers;
}

// With no launcher, a run starts with the oldest ancestor that has the layer, or will get it at its
// first OpenCL call. Otherwise a second child would replace what the first wrote while their parent
// ran. A shell that only passes the variables on has no loader, so each command is a new run.
std::chrono::system_clock::time_point start_of_run(
    std::chrono::system_clock::time_point layer_started) {
  std::chrono::system_clock::time_point start = layer_started;
  for (const Ancestor& process : ancestors_of_this_process()) {
    if (process.has_loaded(CLLEAK_LAYER_NAME) ||
        (process.has_loaded("libOpenCL") && process.has_variable(layers_variable) &&
         process.has_variable(options_variable)))
      start = std::min(start, process.started);
  }
  return start;
}

}  // namespace clleak
