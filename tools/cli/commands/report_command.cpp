// clleak report and clleak diff. With no wrapper, the layer runs the first on its own ledger.
#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "common/options/option_table.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/analysis/merge.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/output/outputs.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_reader.hpp"
#include "tools/cli/read/saved_report.hpp"

namespace clleak {
namespace {

struct Inputs {
  std::vector<std::string> ledgers;
  std::vector<Report> saved;
};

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
      std::ranges::copy_if(required_ledgers_of(*pid), std::back_inserter(inputs.ledgers), is_new);
    } else if (is_new(operand)) {
      looks_like_ledger(operand) ? inputs.ledgers.push_back(operand)
                                 : inputs.saved.push_back(read_saved_report(operand));
    }
  }
  return inputs;
}

int deliver(const Report& report, const Options& options) {
  return Outputs(options, report.processes.empty() ? 0 : report.processes.front().pid)
      .deliver(report);
}

// CLLEAK_OPTIONS is often set for a whole job, so its keys get no warning.
void warn_of_options_without_effect(const CommandLine& line) {
  for (const std::string& name : line.given) {
    if (find_option(name)->applies != Applies::to_reports)
      complain("warning: --" + name +
               " has no effect on a saved report; pass it when the program runs");
  }
}

int report_saved(std::vector<Report> reports, const CommandLine& line) {
  const Options& options = line.options;
  const Acceptance acceptance = Acceptance::from(options);
  warn_of_options_without_effect(line);
  Report report = merged(std::move(reports));
  // With nothing to accept, a saved report is shown just as it was.
  if (!acceptance.rules.empty() || acceptance.baseline || acceptance.leaks)
    acceptance.apply(report);
  return deliver(report, options);
}

// The process may be exiting, so a bad file of rules must not cost its only report.
int report_snapshots(const std::vector<Snapshot>& snapshots, const Options& options) {
  std::optional<Acceptance> acceptance;
  try {
    acceptance = Acceptance::from(options);
  } catch (const std::runtime_error& problem) {
    complain(problem.what() + std::string("; nothing is accepted"));
  }
  const int status =
      deliver(analyse(snapshots, options, acceptance.value_or(Acceptance())), options);
  return status == 0 && !acceptance ? status_clleak_failed : status;
}

// The process is in its last exit hook, waiting for this command.
int report_without_ledger(int pid, int error, const Options& options) {
  Snapshot snapshot = snapshot_without_ledger(pid, error);
  snapshot.process.command = split(command_line_of(std::to_string(pid)), '\0');
  snapshot.process.ended = Ending::exit;
  return report_snapshots({snapshot}, options);
}

}  // namespace

int report_command(const CommandLine& line) {
  const std::optional<int> pid = as_pid(line.operands.front());
  if (line.no_ledger && pid) return report_without_ledger(*pid, *line.no_ledger, line.options);

  auto [ledgers, saved] = inputs_named_by(line.operands);
  std::vector<Snapshot> snapshots(ledgers.size());
  std::ranges::transform(ledgers, snapshots.begin(), read_ledger);
  if (!saved.empty() && !snapshots.empty()) saved.push_back(analyse(snapshots, line.options));
  const int status = saved.empty() ? report_snapshots(snapshots, line.options)
                                   : report_saved(std::move(saved), line);
  for (std::size_t i = 0; i < ledgers.size(); ++i) {
    if (snapshots[i].process.ended != Ending::running) discard_ledger(ledgers[i]);
  }
  return status;
}

int diff_command(const CommandLine& line) {
  CommandLine with_baseline = line;
  with_baseline.options.baseline = line.operands.front();
  return report_saved({read_saved_report(line.operands.back())}, with_baseline);
}

}  // namespace clleak
