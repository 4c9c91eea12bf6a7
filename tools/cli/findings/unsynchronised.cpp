// unsynchronised: many commands in a row with no wait. This device kept up, or at least nothing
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
  if (peak_depth >= finding.count) {
    details.push_back(
        {Label::caveat, "clleak cannot tell how many of them were unfinished at once."});
  } else {
    details.push_back({Label::effect, "On a slower device, the commands would pile up."});
    details.push_back({Label::work, "at most " + with_commas(peak_depth) + " unfinished at once"});
  }
  return {fmt::format(
              "{}{} enqueued with no wait", counted(finding.count, "command"),
              finding.bytes == 0 ? "" : " on " + byte_size(finding.bytes) + " of released memory"),
          details, "Wait now and then, so that memory does not depend on the device's speed."};
}

const Traits traits = {.is_free = nullptr};

}  // namespace clleak::kinds::unsynchronised
