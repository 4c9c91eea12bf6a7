#include "layer/process/own_report.hpp"

#include <chrono>
#include <filesystem>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/files.hpp"
#include "common/platform/linux/helper_process.hpp"
#include "common/platform/linux/last_moments.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "layer/process/log.hpp"

namespace clleak::layer {
namespace {

std::string find_executable() {
  const std::filesystem::path layer = module_path_at(reinterpret_cast<void*>(&find_executable));
  return (layer.parent_path() / CLLEAK_EXECUTABLE_FROM_LAYER).lexically_normal();
}

// It notes the time, and the executable and working folder before the program can change those.
struct Reporter {
  std::string executable = find_executable();
  std::string folder = working_folder();
  std::chrono::nanoseconds started = std::chrono::system_clock::now().time_since_epoch();
  std::optional<UnnoticedCommand> on_file;
  // For a ledger that has been removed, or that the process has lost the right to read.
  std::optional<UnnoticedCommand> on_copy;
};

Reporter* reporter = nullptr;  // never destroyed

std::optional<int> run_reporter(const LedgerWriter* ledger) {
  // Without clleak the process would be gone by now. The report keeps it alive while driver threads
  // run on among destroyed globals, and one that crashes there must not change the exit status.
  park_crashing_threads();
  const bool needs_copy = ledger != nullptr && !is_readable(ledger->path());
  const bool may_print = has_stderr();
  return (needs_copy ? reporter->on_copy : reporter->on_file).value().run([&] {
    if (!may_print) close_standard_error();
    if (!needs_copy) return;
    replace_standard_input();
    ledger->copy_to(standard_input);
  });
}

}  // namespace

void prepare_own_report(const std::vector<std::string>& options, const LedgerWriter* ledger,
                        int error) {
  if (reporter == nullptr) reporter = new Reporter;
  const auto prepare_one = [&](std::optional<UnnoticedCommand>& command,
                               const std::vector<std::string>& operands) {
    std::vector<std::string> words = {
        reporter->executable, "report",
        "--running-since=" + std::to_string(reporter->started.count())};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), operands.begin(), operands.end());
    command.emplace(std::move(words),
                    environment_without({layers_variable, options_variable, "LD_PRELOAD"}),
                    reporter->folder);
  };
  if (ledger == nullptr) {
    return prepare_one(reporter->on_file,
                       {"--no-ledger=" + std::to_string(error), std::to_string(this_process())});
  }
  prepare_one(reporter->on_file, {ledger->path()});
  prepare_one(reporter->on_copy, {"/proc/self/fd/0"});
}

bool can_make_own_report() { return is_executable(reporter->executable); }

std::optional<int> make_own_report(const LedgerWriter* ledger) {
  flush_stdio_for_exit();  // so that the report follows the program's own output
  const std::optional<int> status = run_reporter(ledger);
  if (!status && ledger != nullptr) {
    say("cannot run " + reporter->executable + "; for the report, run: clleak report " +
        ledger->path());
  }
  return status;
}

}  // namespace clleak::layer
