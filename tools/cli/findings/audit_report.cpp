#include "tools/cli/findings/audit_report.hpp"

#include <algorithm>

#include "tools/cli/analysis/changes.hpp"
#include "tools/cli/analysis/merge.hpp"
#include "tools/cli/evidence/memory_holders.hpp"
#include "tools/cli/evidence/process_views.hpp"
#include "tools/cli/findings/gaps.hpp"
#include "tools/cli/findings/kinds.hpp"

namespace clleak {

Report analyse_briefly(const Audit& audit, const Acceptance& acceptance, RunExtras extras) {
  Report report;
  report.num_callers = audit.options.num_callers;
  report.leaks = audit.options.leaks.value_or(Leaks::all);
  for (const Snapshot& snapshot : audit.snapshots) {
    report.processes.push_back(snapshot.process);
    add_gaps(snapshot, report);
  }
  report.gaps.insert(report.gaps.end(), extras.gaps.begin(), extras.gaps.end());
  report.lost_records = report.lost_records || extras.lost_records;
  for (const kinds::Functions& kind : kinds::functions) {
    for (Finding& finding : kind.find(audit)) report.findings.push_back(std::move(finding));
  }
  const bool audited =
      std::ranges::any_of(audit.snapshots, &Snapshot::audited) || !extras.inner_reports.empty();
  report.verdict = audited ? Verdict::findings : Verdict::unaudited;  // until it is concluded
  extras.inner_reports.insert(extras.inner_reports.begin(), std::move(report));
  report = merged(std::move(extras.inner_reports));
  acceptance.apply(report);
  if (report.verdict == Verdict::unaudited)
    report.gaps.emplace_back("no process created an OpenCL context, so nothing was checked");
  return report;
}

Report analyse(std::span<const Snapshot> snapshots, const Options& options,
               const Acceptance& acceptance, RunExtras extras) {
  CallPaths paths(options.debug_dirs);
  const Audit audit{snapshots, options, paths};
  Report report = analyse_briefly(audit, acceptance, std::move(extras));
  // The text has no history, whose queues would cost a symbol lookup.
  const bool wants_history = !options.json.empty() || !options.html.empty();
  for (std::size_t index = 0; index < snapshots.size(); ++index) {
    Process& process = report.processes[index];
    if (process.ended == Ending::running && process.objects > 0)
      process.state = state_of(audit, index);
    if (snapshots[index].peak.bytes == 0 && !wants_history) continue;
    const Audit by_memory = past_wrappers_of_memory(audit, index);
    if (process.peak) process.peak->paths = paths_at_peak(by_memory, index);
    if (wants_history && !snapshots[index].samples.empty())
      process.history = history_of(by_memory, index);
  }
  if (acceptance.baseline) add_changes(report, *acceptance.baseline);
  return report;
}

}  // namespace clleak
