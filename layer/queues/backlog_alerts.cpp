#include "layer/queues/backlog_alerts.hpp"

#include "clleak/shared/numbers.hpp"
#include "layer/inlining.hpp"

namespace clleak::layer {
namespace {

std::string rates(const ledger::Episode& climb) {
  const ledger::Nanoseconds length = climb.peak - climb.start;
  return "; " + rounded(per_second(climb.enqueued, length)) + " enqueued and " +
         rounded(per_second(climb.finished, length)) + " finished per second";
}

}  // namespace

CLLEAK_RARE_PATH void BacklogAlerts::warn_of_depth(const ledger::Load& load, std::string_view where,
                                                   const Sites& sites) {
  alerts_.raise({"possible backlog",
                 counted(load.depth.now, "unfinished command") + " on " + std::string(where) +
                     rates(load.worst),
                 sites.busiest(&Sites::Record::depth)});
}

CLLEAK_RARE_PATH void BacklogAlerts::warn_of_bytes(const ledger::Load& load, std::string_view where,
                                                   const Sites& sites) {
  alerts_.raise({"possible backlog",
                 byte_size(load.held_bytes.now) + " of released memory held by " +
                     counted(load.depth.now, "unfinished command") + " on " + std::string(where) +
                     rates(load.worst),
                 sites.busiest(&Sites::Record::held_bytes)});
}

}  // namespace clleak::layer
