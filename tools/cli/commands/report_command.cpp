// clleak report and clleak diff. With no launcher, the layer runs the first on its own ledger.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "common/ledger/folder.hpp"
#include "common/ledger/run_protocol.hpp"
#include "common/options/option_table.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/analysis/merge.hpp"
#include "tools/cli/analysis/sites.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/output/outputs.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_reader.hpp"
#include "tools/cli/read/running_processes.hpp"
#include "tools/cli/read/saved_report.hpp"

namespace clleak {
namespace {

struct Inputs {
  std::vector<std::string> ledgers;
  std::vector<Report> saved;
  std::vector<Input> files;  // that the operands name
  RunExtras extras;
  std::vector<std::string> inner_report_files;
};

struct Delivered {
  int status = 0;
  bool is_whole = false;  // nothing is left that only the ledgers could give
};

void add_run_of_launcher(int pid, const std::string& folder, Inputs& inputs) {
  std::ranges::move(read_inner_reports(folder, inputs.extras),
                    std::back_inserter(inputs.inner_report_files));
  if (is_folder_held(folder).value_or(false)) return;
  inputs.extras.gaps.push_back(fmt::format(
      "clleak itself, process {}, has gone, so its run may have had more than the ledgers show",
      pid));
}

Inputs inputs_named_by(const std::vector<std::string>& operands) {
  Inputs inputs;
  std::set<std::filesystem::path> seen;
  const auto is_new = [&](const std::string& path) {
    std::error_code unresolved;
    const std::filesystem::path resolved = std::filesystem::canonical(path, unresolved);
    return unresolved || seen.insert(resolved).second;
  };
  for (const std::string& operand : operands) {
    if (const std::optional<int> pid = as_pid(operand)) {
      for (const std::string& folder : run_folders_of(*pid)) {
        if (is_new(folder)) add_run_of_launcher(*pid, folder, inputs);
      }
      std::ranges::copy_if(
          inputs.inner_report_files.empty() ? required_ledgers_of(*pid) : ledgers_of_process(*pid),
          std::back_inserter(inputs.ledgers), is_new);
    } else if (is_new(operand)) {
      if (looks_like_ledger(operand)) {
        inputs.ledgers.push_back(operand);
      } else {
        inputs.saved.push_back(read_saved_report(operand));
        inputs.files.push_back({"a report to read", operand, true});
      }
    }
  }
  for (const std::string& ledger : inputs.ledgers)
    inputs.files.push_back({"a ledger to read", ledger});
  return inputs;
}

Delivered deliver(const Report& report, const CommandLine& line, std::vector<Input> inputs) {
  Outputs outputs(line.options, report.processes.empty() ? 0 : report.processes.front().pid,
                  std::move(inputs));
  // A process that is exiting gets no second try, so it still has its other outputs.
  if (!outputs.refusal().empty() && !line.running_since)
    throw std::runtime_error(outputs.refusal());
  std::optional<WallTime> shared_since;
  if (line.running_since && outputs.has_files())
    shared_since = start_of_run(WallTime(std::chrono::nanoseconds(*line.running_since)));
  const int status = outputs.deliver(report, shared_since);
  return {status, outputs.has_delivered()};
}

// A ledger may have been copied while its process ran.
void keep_latest_of_each_process(std::vector<Snapshot>& snapshots) {
  const auto progress = [](const Snapshot& snapshot) {
    return std::pair(snapshot.process.ended == Ending::exit, snapshot.calls);
  };
  std::vector<Snapshot> latest;
  for (Snapshot& snapshot : snapshots) {
    const auto same = std::ranges::find(latest, snapshot.process.id,
                                        [](const Snapshot& other) { return other.process.id; });
    if (same == latest.end()) {
      latest.push_back(std::move(snapshot));
    } else if (progress(*same) < progress(snapshot)) {
      *same = std::move(snapshot);
    }
  }
  snapshots = std::move(latest);
}

// CLLEAK_OPTIONS is often set for a whole job, so its keys get no warning.
void warn_of_options_without_effect(const CommandLine& line) {
  for (const std::string& name : line.given) {
    if (find_option(name)->applies != Applies::to_reports)
      complain("warning: --" + name +
               " has no effect on a saved report; pass it when the program runs");
  }
}

Delivered report_saved(std::vector<Report> reports, const CommandLine& line,
                       std::vector<Input> inputs) {
  const Options& options = line.options;
  const Acceptance acceptance = Acceptance::from(options);
  warn_of_options_without_effect(line);
  // With nothing to do, a saved report is shown just as it was.
  if (reports.size() == 1 && acceptance.rules.empty() && !acceptance.baseline &&
      !acceptance.leaks && options.wrappers.empty() && !DebugFiles::are_given(options))
    return deliver(reports.front(), line, std::move(inputs));

  Draft first = ungrouped(std::move(reports.front()));
  reports.erase(reports.begin());
  Draft draft = merged(std::move(first), std::move(reports));
  if (!refine_stacks(draft, options) && line.given.contains("debug-dir") && !draft.parts.empty())
    complain(
        "warning: --debug-dir has no file for a frame that lacks its line; it goes by build id");
  return deliver(acceptance.report_on(std::move(draft)), line, std::move(inputs));
}

// The process may be exiting, so a bad file of rules must not cost its only report.
Delivered report_snapshots(const std::vector<Snapshot>& snapshots, const CommandLine& line,
                           std::vector<Input> inputs = {}, RunExtras extras = {}) {
  const Options& options = line.options;
  std::optional<Acceptance> acceptance;
  try {
    acceptance = Acceptance::from(options);
  } catch (const std::runtime_error& problem) {
    complain(problem.what() + std::string("; nothing is accepted"));
  }
  const Delivered delivered =
      deliver(analyse(snapshots, options, acceptance.value_or(Acceptance()), std::move(extras)),
              line, std::move(inputs));
  if (acceptance) return delivered;
  return {delivered.status != 0 ? delivered.status : status_clleak_failed, false};
}

// The process is in its last exit hook, waiting for this command.
int report_without_ledger(int pid, const CommandLine& line) {
  Snapshot snapshot = snapshot_without_ledger(pid, *line.no_ledger);
  snapshot.process.command = split(command_line_of(std::to_string(pid)), '\0');
  snapshot.process.ended = Ending::exit;
  return report_snapshots({snapshot}, line).status;
}

}  // namespace

int report_command(const CommandLine& line) {
  const std::optional<int> pid = as_pid(line.operands.front());
  if (line.no_ledger && pid) return report_without_ledger(*pid, line);

  auto [ledgers, saved, files, extras, scratch_files] = inputs_named_by(line.operands);
  std::vector<Snapshot> snapshots(ledgers.size());
  std::ranges::transform(ledgers, snapshots.begin(), read_ledger);
  for (std::size_t i = 0; i < ledgers.size(); ++i) {
    if (snapshots[i].process.ended != Ending::running) scratch_files.push_back(ledgers[i]);
  }
  keep_latest_of_each_process(snapshots);
  if (!saved.empty() && !(snapshots.empty() && scratch_files.empty()))
    saved.push_back(analyse(snapshots, line.options, {}, extras));
  const Delivered delivered = saved.empty() ? report_snapshots(snapshots, line, files, extras)
                                            : report_saved(std::move(saved), line, files);
  if (delivered.is_whole) {
    std::ranges::for_each(scratch_files, discard_ledger);
  } else if (!scratch_files.empty() && scratch_files.back().ends_with(ledger_extension)) {
    complain("the ledger is kept" + report_hint(pid.value_or(pid_of_ledger(scratch_files.back()))));
  }
  return delivered.status;
}

int diff_command(const CommandLine& line) {
  CommandLine with_baseline = line;
  with_baseline.options.baseline = line.operands.front();
  const std::string& newer = line.operands.back();
  return report_saved(
             {read_saved_report(newer)}, with_baseline,
             {{"the older report", line.operands.front()}, {"the newer report", newer, true}})
      .status;
}

}  // namespace clleak
