#include "tools/cli/findings/backlog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/findings/queue_groups.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

using ledger::Climb;

// Oldest first.
std::vector<Climb> drained_climbs(const ledger::Climbs& climbs) {
  const std::uint64_t kept = std::min<std::uint64_t>(climbs.drained_count, climbs.drained.size());
  std::vector<Climb> drained;
  for (std::uint64_t age = kept; age > 0; --age) {
    drained.push_back(climbs.drained[(climbs.drained_count - age) % climbs.drained.size()]);
  }
  return drained;
}

bool within_a_quarter(std::uint64_t one, std::uint64_t other) {
  return std::min(one, other) * 4 >= std::max(one, other) * 3;
}

// Neighbours on a staircase are within a quarter of each other, yet nothing bounds it.
bool is_staircase(const std::vector<Climb>& drained) {
  constexpr std::size_t least_steps = 4;
  return drained.size() >= least_steps &&
         !within_a_quarter(drained.front().peak, drained.back().peak) &&
         std::ranges::adjacent_find(drained, std::greater_equal(), &Climb::peak) == drained.end();
}

// Two drained climbs peaked alike, and no later one went higher.
bool repeats(const std::vector<Climb>& drained, const Climb& current) {
  std::uint64_t later_peak = current.peak;
  for (auto second = drained.rbegin(); second != drained.rend(); ++second) {
    std::uint64_t highest_since = std::max(later_peak, second->peak);
    for (auto first = std::next(second); first != drained.rend(); ++first) {
      const std::uint64_t bound = std::max(first->peak, second->peak);
      if (bound > ledger::backlog_depth && bound >= highest_since &&
          within_a_quarter(first->peak, second->peak)) {
        return true;
      }
    }
    later_peak = highest_since;
  }
  return false;
}

// The highest climb stayed level for as long as it had taken to rise.
bool levelled_off(const std::vector<Climb>& drained, const Climb& current) {
  Climb highest = current;
  for (const Climb& climb : drained) {
    if (climb.peak > highest.peak) highest = climb;
  }
  return highest.peak > ledger::backlog_depth && highest.level >= highest.rising;
}

bool shows_bound(const ledger::Climbs& climbs) {
  const std::vector<Climb> drained = drained_climbs(climbs);
  return levelled_off(drained, climbs.current) ||
         (repeats(drained, climbs.current) && !is_staircase(drained));
}

}  // namespace

bool is_backlog(const ledger::QueueRecord& queue) {
  return queue.peak_depth > ledger::backlog_depth && !shows_bound(queue.depth_climbs) &&
         !shows_bound(queue.lead_climbs);
}

std::vector<Finding> find_backlogs(const Audit& audit) {
  std::vector<Finding> findings;
  const auto select = [](const Snapshot&, const ledger::QueueRecord& queue) {
    return is_backlog(queue);
  };
  for (auto& [queues, finding] :
       group_queues(audit, select, &ledger::EnqueueSiteRecord::peak_depth)) {
    for (const ledger::QueueRecord* queue : queues) {
      finding.count += queue->peak_depth;
      finding.figures["enqueued"] += queue->enqueued;
      finding.figures["waits"] += queue->waits;
      finding.figures["depth"] += queue->depth;
    }
    const std::uint64_t waits = finding.figures["waits"];
    const std::uint64_t depth = finding.figures["depth"];
    finding.kind = "backlog";
    finding.severity = Severity::error;
    finding.summary =
        fmt::format("{} piled up on {}, with no sign of a bound",
                    counted(finding.count, "unfinished command"), counted(queues.size(), "queue"));
    finding.details.push_back(
        {"work",
         fmt::format(
             "{} enqueued with {}; {}", counted(finding.figures["enqueued"], "command"),
             waits == 0 ? "no wait" : counted(waits, "wait"),
             depth == 0 ? "all finished in the end" : with_commas(depth) + " still unfinished")});
    finding.advice =
        "Wait now and then, say with clFinish every 1,000 commands; clFlush does not wait.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
