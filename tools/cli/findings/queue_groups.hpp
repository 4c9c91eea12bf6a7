// Findings about queues: one for all the queues that share their busiest enqueue site.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "tools/cli/findings/audit.hpp"

namespace clleak {

struct QueueGroup {
  std::vector<const ledger::QueueRecord*> queues;
  Finding finding;  // says where; the caller gives it its kind, its count and its words
};

// `weight` is the figure that makes a site busy.
std::vector<QueueGroup> group_queues(
    const Audit& audit,
    const std::function<bool(const Snapshot&, const ledger::QueueRecord&)>& select,
    std::uint64_t ledger::EnqueueSiteRecord::*weight);

}  // namespace clleak
