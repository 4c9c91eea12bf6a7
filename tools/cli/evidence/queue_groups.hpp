// Parts about queues: one for all the queues of a process that share their busiest enqueue site.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

using SiteFigure = std::uint64_t ledger::EnqueueSiteRecord::*;

// Queues of one process that are at fault together; most often a single one.
struct QueueSet {
  std::size_t process = 0;
  std::vector<const QueueSnapshot*> queues;
  SiteFigure weight = nullptr;  // what makes a site busy
};

struct QueueGroup {
  std::vector<std::size_t> sets;  // their indexes among those that were grouped
  Part part;  // it has the call paths; the caller adds the count and the figures
};

// `count` is the figure that the finding gives for each path and kernel.
std::vector<QueueGroup> group_queues(const Audit& whole, const std::vector<QueueSet>& sets,
                                     SiteFigure count);

// With the wrappers that the enqueues of those sets have.
Audit past_wrappers_of_enqueues(const Audit& audit, const std::vector<QueueSet>& sets);

}  // namespace clleak
