// clleak [options] program: the wrapper.

#include <algorithm>
#include <stdexcept>

#include "common/platform/child_process.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/installation.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/loaders/obstacles.hpp"
#include "tools/cli/loaders/program_loader.hpp"
#include "tools/cli/output/outputs.hpp"
#include "tools/cli/run/environment.hpp"
#include "tools/cli/run/live_warnings.hpp"
#include "tools/cli/run/run_folder.hpp"

namespace clleak {
namespace {

// The program's own process, which need not have used OpenCL. After an exec it is the newest of
// several with that pid.
Snapshot& program_snapshot(std::vector<Snapshot>& snapshots, int pid,
                           const std::vector<std::string>& command) {
  const auto found =
      std::find_if(snapshots.rbegin(), snapshots.rend(),
                   [&](const Snapshot& snapshot) { return snapshot.process.pid == pid; });
  Snapshot& program = found != snapshots.rend() ? *found : *snapshots.emplace(snapshots.begin());
  program.process.pid = pid;
  if (program.process.command.empty()) {  // it has no ledger to say how it ended
    program.process.command = command;
    program.process.ended = Ending::exit;
  }
  return program;
}

void note_ending(Process& process, const ChildExit& ending) {
  // With a status in its ledger, the process was audited to its end, whatever came after.
  const bool audited_to_the_end = process.status.has_value();
  if (ending.signal) {
    process.signal = ending.signal;
    if (!audited_to_the_end) process.ended = Ending::signal;
  } else {
    process.status = ending.status;
    if (process.ended == Ending::running) process.ended = Ending::no_exit_hook;
  }
}

}  // namespace

int run_command(const CommandLine& line) {
  const std::string layer = layer_path();
  const Acceptance acceptance = Acceptance::from(line.options);
  const std::string program_file = find_program(line.operands.front());
  const StandInUse stand_in = plan_stand_in(program_file, stand_in_folder(), line.options);
  RunFolder folder;
  Child child(line.operands, program_environment(layer, stand_in, folder.path(), line.options));
  Outputs outputs(line.options, child.pid());
  if (!outputs.problems().empty()) throw std::runtime_error(outputs.problems().front());

  if (folder.path().empty()) complain(folder.problem() + "; the program runs with no audit");
  if (const int error = child.start()) {
    const std::string& program = line.operands.front();
    const bool searched = error == ENOENT && program.find('/') == std::string::npos;
    complain("cannot run " + program + ": " + (searched ? "not found in PATH" : error_text(error)));
    return error == ENOENT ? status_not_found : status_cannot_execute;
  }
  outputs.clear();
  LiveWarnings warnings(line.options.color);
  const ChildExit ending = child.wait(folder.notices(), [&] {
    folder.take_notices();
    warnings.say_new(folder.path());
  });
  warnings.say_new(folder.path());

  const std::string folder_problem = folder.problem();
  std::vector<Snapshot> snapshots = folder.collect();
  const bool layer_started = !snapshots.empty();
  Snapshot& program = program_snapshot(snapshots, child.pid(), line.operands);
  note_ending(program.process, ending);
  if (!folder_problem.empty()) program.missing_ledger = folder_problem;

  Report report = analyse(snapshots, line.options, acceptance);
  if (const auto obstacle = layer_started ? std::nullopt : find_obstacle(program_file, stand_in))
    report.gaps.push_back(obstacle->cause + ". " + obstacle->fix);
  const int own_status = outputs.deliver(report);
  folder.discard_reported();
  constexpr int signal_base = 128;
  if (ending.signal) return signal_base + *ending.signal;
  return ending.status != 0 ? ending.status : own_status;
}

}  // namespace clleak
