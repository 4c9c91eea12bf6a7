#include "layer/queues/backlog_alerts.hpp"

#include "clleak/shared/numbers.hpp"

namespace clleak::layer {
namespace {

std::string rates(const ledger::Episode& climb) {
  const ledger::Nanoseconds length = climb.peak - climb.start;
  return "; " + rounded(per_second(climb.enqueued, length)) + " enqueued and " +
         rounded(per_second(climb.finished, length)) + " finished per second";
}

}  // namespace

void BacklogAlerts::check_depth(const ledger::Load& load, std::string_view where,
                                const Sites& sites) {
  if (!depth_.passed_by(load.depth.now)) return;
  alerts_.raise({"possible backlog",
                 counted(load.depth.now, "unfinished command") + " on " + std::string(where) +
                     rates(load.worst),
                 sites.busiest(&Sites::Record::depth)});
}

void BacklogAlerts::check_bytes(const ledger::Load& load, std::string_view where,
                                const Sites& sites) {
  if (!held_bytes_.passed_by(load.held_bytes.now)) return;
  alerts_.raise({"possible backlog",
                 byte_size(load.held_bytes.now) + " of released memory held by " +
                     counted(load.depth.now, "unfinished command") + " on " + std::string(where) +
                     rates(load.worst),
                 sites.busiest(&Sites::Record::held_bytes)});
}

}  // namespace clleak::layer
