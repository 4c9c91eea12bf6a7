// clleak [options] program: the launcher.

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "common/ledger/failure_words.hpp"
#include "common/platform/child_process.hpp"
#include "common/platform/interruption.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/signals.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/installation.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/loaders/way_in.hpp"
#include "tools/cli/output/outputs.hpp"
#include "tools/cli/run/environment.hpp"
#include "tools/cli/run/live_warnings.hpp"
#include "tools/cli/run/outer_run.hpp"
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
    program.process.command.front() = with_slashes(command.front());
    program.process.ended = Ending::exit;
  }
  return program;
}

void note_ending(Snapshot& snapshot, const ChildExit& ending) {
  Process& process = snapshot.process;
  // With a status in its ledger, the process was audited to its end, whatever came after.
  const bool audited_to_the_end = process.status.has_value();
  if (ending.signal) {
    process.signal = ending.signal;
    if (!audited_to_the_end) process.ended = Ending::signal;
    if (const auto exception = exception_with_code(static_cast<std::uint32_t>(ending.status))) {
      process.ended_by = exception->name;
      snapshot.exception = exception->code;
    }
    return;
  }
  process.status = ending.status;
  if (process.ended == Ending::running) process.ended = Ending::no_exit_hook;
  if (process.ended_by == ended_by::unknown) {  // a crash would have given its code as the status
    process.ended = Ending::signal;
    process.signal = signals::kill;
    process.ended_by = ended_by::terminate_process;
  }
}

// A killed child, or a helper such as Python's resource tracker, briefly outlives its parent.
constexpr std::chrono::seconds time_for_descendants(2);

// One that has a ledger is a gap already.
void add_gaps_for_survivors(const std::vector<int>& survivors,
                            const std::vector<Snapshot>& snapshots, RunExtras& extras) {
  for (const int pid : survivors) {
    const auto is_its_ledger = [&](const Snapshot& snapshot) {
      return snapshot.process.pid == pid && snapshot.process.ended == Ending::running;
    };
    if (std::ranges::any_of(snapshots, is_its_ledger)) continue;
    const std::string command = command_line_of(std::to_string(pid));
    extras.gaps.push_back(fmt::format(
        "process {} ({}) outlived the program, so what it and its children do with OpenCL from now "
        "on is not in this report",
        pid, command.substr(0, command.find('\0'))));
  }
}

void repeat_search(const WayIn& way, Snapshot& snapshot) {
  const std::int32_t error = way.error_of_unseen_search();
  if (error == 0) return;
  snapshot.launchers_platforms_error = error;
  snapshot.process.failed_search =
      failure_text("clGetPlatformIDs", 0, error_name_and_number(error)) +
      " when clleak tried it beside this program's libraries";
}

void check_break_point(const std::vector<Snapshot>& snapshots, const Options& options) {
  const std::uint64_t last = std::ranges::max_element(snapshots, {}, &Snapshot::calls)->calls;
  if (options.break_at > last)
    complain(fmt::format("warning: --break-at {} was never reached; the last serial was {}",
                         options.break_at, last));
}

struct RunResult {
  int status = 0;
  bool ends_by_interrupt = false;
};

RunResult run_and_report(const CommandLine& line) {
  const Installation installed = installation();
  const Acceptance acceptance = Acceptance::from(line.options);
  const std::string program_file = find_program(line.operands.front());
  RunFolder folder(installed.layer);
  const std::unique_ptr<WayIn> way =
      plan_way_in(program_file, installed, line.options, folder.path());
  const std::unique_ptr<Child> child = way->make_child(
      line.operands, program_environment(installed.layer, *way, folder.path(), line.options));
  Outputs outputs(line.options, child->pid(),
                  {{"the program", program_file}, {"--loader", line.options.loader}});
  if (!outputs.problems().empty()) throw std::runtime_error(outputs.problems().front());

  if (folder.path().empty()) complain(folder.problem() + "; the program runs with no audit");
  if (!way->warning().empty()) complain("warning: " + way->warning());
  if (const int error = child->start()) {
    const std::string& program = line.operands.front();
    const bool searched = error == ENOENT && with_slashes(program).find('/') == std::string::npos;
    complain("cannot run " + program + ": " + (searched ? "not found in PATH" : error_text(error)));
    return {error == ENOENT ? status_not_found : status_cannot_execute};
  }
  outputs.clear();
  const OuterRun outer_run;
  LiveWarnings warnings(line.options);
  const auto say_warnings = [&](const std::string& ledger) { warnings.say_new(ledger); };
  const auto serve = [&] {
    if (folder.take_notices()) std::ranges::for_each(folder.open_ledgers(), say_warnings);
    folder.pack_ended(say_warnings);
  };
  const ChildExit ending = child->wait(folder.notices(), serve);
  const std::vector<int> survivors =
      child->wait_for_descendants(folder.notices(), serve, time_for_descendants);
  child->allow_interruption("clleak: stopped before the report was done" +
                            report_hint(this_process()) + "\n");
  folder.take_notices();
  std::ranges::for_each(folder.open_ledgers(), say_warnings);

  const std::string folder_problem = folder.problem();
  RunExtras extras;
  std::vector<Snapshot> snapshots = folder.collect(extras);
  add_gaps_for_survivors(survivors, snapshots, extras);
  const bool layer_started =
      !snapshots.empty() || !extras.inner_reports.empty() || extras.lost_records;
  Snapshot& program = program_snapshot(snapshots, child->pid(), line.operands);
  note_ending(program, ending);
  // If the program fails, the process that died may be the real one behind a script.
  for (Snapshot& snapshot : snapshots)
    snapshot.is_worker =
        snapshot.process.pid != child->pid() && !ending.signal && ending.status == 0;
  if (!folder_problem.empty()) program.missing_ledger = folder_problem;

  const bool has_crashed = ending.signal && is_crash_signal(*ending.signal);
  if (!layer_started && (!line.options.allow_unaudited || has_crashed))
    repeat_search(*way, program);
  check_break_point(snapshots, line.options);

  Report report = analyse(snapshots, line.options, acceptance, std::move(extras));
  if (const auto obstacle = layer_started ? std::nullopt : way->obstacle())
    report.gaps.push_back(obstacle->cause + ". " + obstacle->fix);
  outer_run.hand_over(report);
  // The files were emptied at the start, so all that they have is from while the program ran.
  const int status = outputs.deliver(report, WallTime::min(), ending.status);
  if (outputs.has_delivered()) {
    folder.discard_reported();
  } else if (layer_started) {
    complain("the ledgers are kept" + report_hint(this_process()));
  }
  return {status, child->was_interrupted() && (ending.signal == signals::interrupt ||
                                               program.process.ended_by == ended_by::ctrl_c)};
}

}  // namespace

int run_command(const CommandLine& line) {
  const RunResult result = run_and_report(line);
  if (result.ends_by_interrupt || is_being_interrupted()) die_of_interrupt();
  return result.status;
}

}  // namespace clleak
