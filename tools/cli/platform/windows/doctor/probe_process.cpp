// A probe is this executable again, with the arguments: which probe, a file for its output, and
// what to try.
#include "tools/cli/platform/windows/doctor/probe_process.hpp"

#include <fmt/format.h>

#include "common/ledger/folder.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/signals.hpp"
#include "common/platform/windows/command_line.hpp"
#include "tools/cli/commands/installation.hpp"
#include "tools/cli/doctor/examination.hpp"
#include "tools/cli/platform/windows/loaders/stand_in_use.hpp"

namespace clleak {
namespace {

constexpr const char* loader_probe = "--probe-loader";
constexpr const char* driver_probe = "--probe-driver";

TrialResult run_again(const char* which, const std::vector<std::string>& operands,
                      const std::vector<std::string>& environment, unsigned seconds_allowed) {
  const std::string output = fmt::format("{}/probe-{:x}", make_user_folder(), new_random_id());
  std::vector<std::string> words = {this_executable(), which, output};
  words.insert(words.end(), operands.begin(), operands.end());
  const SuspendedProcess child =
      make_suspended(words.front(), command_line_for(words), environment);
  if (!child.process) throw_system_error("cannot start a process");
  // If this fails, the doctor finds that the layer did not start.
  if (which == loader_probe) give_stand_in(child, stand_in_folder(), environment);
  ::ResumeThread(handle_of(child.thread));

  TrialResult result;
  result.timed_out =
      ::WaitForSingleObject(handle_of(child.process), seconds_allowed * 1000) == WAIT_TIMEOUT;
  if (result.timed_out) ::TerminateProcess(handle_of(child.process), EXIT_FAILURE);
  ::WaitForSingleObject(handle_of(child.process), INFINITE);
  DWORD status = 0;
  ::GetExitCodeProcess(handle_of(child.process), &status);
  if (const std::optional<Exception> exception = exception_with_code(status)) {
    result.failure = fmt::format("died of {}", exception->name);
  } else if (status != 0) {
    result.failure = result.timed_out ? "hung" : fmt::format("exited with status {}", status);
  }
  result.output = read_file(output);
  remove_file(output);
  return result;
}

}  // namespace

// NOLINTNEXTLINE(*-value-param): Linux's version changes its copy
TrialResult run_probe(std::vector<std::string> environment, const Subject& subject,
                      unsigned seconds_allowed) {
  return run_again(loader_probe, {subject.loader, subject.layer}, environment, seconds_allowed);
}

Driver try_driver(const std::string& path) {
  constexpr unsigned seconds_allowed = 60;
  const TrialResult trial = run_again(driver_probe, {path}, whole_environment(), seconds_allowed);
  return {path, trial.failure.empty() ? trial.output : "it " + trial.failure};
}

bool serve_as_probe(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3 || (arguments[0] != loader_probe && arguments[0] != driver_probe))
    return false;
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);  // a crash must show no dialog
  const UniqueFd output = open_file(arguments[1], OpenFor::creating);
  if (arguments[0] == loader_probe) {
    probe(output.get(), {{arguments[2], {}, {}}, arguments.back()});
  } else {
    write_all(output.get(), fault_of(arguments[2]));
  }
  return true;
}

}  // namespace clleak
