// unfinished-at-exit: the process ended with commands in flight that no blocking call covered.
#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/findings/queue_groups.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {

std::vector<Finding> find_unfinished_at_exit(const Audit& audit) {
  std::vector<Finding> findings;
  constexpr SiteFigure uncovered = &ledger::EnqueueSiteRecord::uncovered;
  std::vector<QueueSet> sets;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    if (audit.snapshots[process].process.ended == Ending::running) continue;
    for (const QueueSnapshot& queue : audit.snapshots[process].queues) {
      if (queue.record.uncovered_work > 0) sets.push_back({process, {&queue}, uncovered});
    }
  }
  for (QueueGroup& group : group_queues(audit, sets, uncovered)) {
    Finding& finding = group.finding;
    for (const Related& path : finding.related) {
      if (path.role == "enqueued") finding.count += path.count;
    }
    const bool exited = std::ranges::any_of(finding.processes, [&](std::size_t process) {
      return audit.snapshots[process].process.status.has_value();
    });
    finding.kind = "unfinished-at-exit";
    finding.severity = Severity::warning;
    finding.summary =
        fmt::format("{} in flight on {} when the process ended", counted(finding.count, "command"),
                    counted(group.sets.size(), "queue"));
    finding.advice =
        exited ? "Call clFinish before the program ends; releasing a queue does not wait for it."
               : "If the process hung or crashed, look at these commands first.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
