// unsynchronised: a long run of commands with no wait. This device kept up; a slower one would not.
#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/findings/queue_groups.hpp"
#include "tools/cli/findings/queue_verdicts.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {

std::vector<Finding> find_unsynchronised(const Audit& audit) {
  constexpr SiteFigure enqueued = &ledger::EnqueueSiteRecord::enqueued;
  std::vector<QueueSet> sets;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const Overload& unwaited : unwaited_in(audit.snapshots[process], audit.options)) {
      sets.push_back({process, unwaited.queues, enqueued});
    }
  }

  std::vector<Finding> findings;
  for (QueueGroup& group : group_queues(audit, sets, enqueued)) {
    Finding& finding = group.finding;
    std::uint64_t& peak_depth = finding.figures["peak_depth"];
    for (const std::size_t place : group.sets) {
      const ledger::Load& load = sets[place].queues.front()->record.load;
      finding.count = std::max(finding.count, load.lead.peak());
      finding.bytes = std::max(finding.bytes, load.lead_bytes.peak());
      peak_depth = std::max(peak_depth, load.depth.peak());
    }
    finding.kind = "unsynchronised";
    finding.severity = Severity::note;
    finding.summary = fmt::format(
        "{}{} enqueued with no wait", counted(finding.count, "command"),
        finding.bytes == 0 ? "" : " on " + byte_size(finding.bytes) + " of released memory");
    finding.details.push_back(
        {"depth",
         fmt::format("at most {} seemed unfinished at once; a slower device would fall behind",
                     with_commas(peak_depth))});
    finding.advice = "Wait now and then, so that memory does not depend on the device's speed.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
