// unsynchronised: a long run of commands with no wait. This device kept up, or at least nothing
// proves that it did not. A slower one would fall behind.
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/evidence/queue_groups.hpp"
#include "tools/cli/evidence/queue_verdicts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::unsynchronised {

std::vector<Part> find(const Audit& audit) {
  constexpr SiteFigure enqueued = &ledger::EnqueueSiteRecord::enqueued;
  std::vector<QueueSet> sets;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const Overload& unwaited : unwaited_in(audit.snapshots[process], audit.options))
      sets.push_back({process, unwaited.queues, enqueued});
  }

  std::vector<Part> parts;
  for (QueueGroup& group : group_queues(audit, sets, enqueued)) {
    Part& part = parts.emplace_back(std::move(group.part));
    std::uint64_t& peak_depth = part.figures[Figure::peak_depth];
    for (const std::size_t set : group.sets) {
      const ledger::Load& load = sets[set].queues.front()->record.load;
      part.count = std::max(part.count, load.unwaited.peak());
      part.bytes = std::max(part.bytes, load.unwaited_bytes.peak());
      peak_depth = std::max(peak_depth, load.depth.peak());
    }
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_kernels(finding);
  const std::uint64_t peak_depth = finding.figure(Figure::peak_depth);
  details.push_back(
      {"depth",
       peak_depth >= finding.count
           ? "clleak has no proof of how many were unfinished at once"
           : fmt::format("at most {} were unfinished at once; a slower device would fall behind",
                         with_commas(peak_depth))});
  return {fmt::format(
              "{}{} enqueued with no wait", counted(finding.count, "command"),
              finding.bytes == 0 ? "" : " on " + byte_size(finding.bytes) + " of released memory"),
          details, "Wait now and then, so that memory does not depend on the device's speed."};
}

const Traits traits = {.why = "On a slower device they would pile up.",
                       .fix = "Wait now and then, with clFinish or for an earlier event.",
                       .is_free = nullptr};

}  // namespace clleak::kinds::unsynchronised
