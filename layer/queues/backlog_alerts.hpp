#pragma once

#include <string_view>

#include "layer/ledger/alerts.hpp"
#include "layer/queues/load_tracker.hpp"
#include "layer/queues/sites.hpp"

namespace clleak::layer {

// Warns as unfinished work passes a limit. The queues share it, so a hundred that climb together
// say no more than one.
class BacklogAlerts {
 public:
  BacklogAlerts(Alerts& alerts, const Limits& limits)
      : alerts_(alerts), depth_(limits.depth), held_bytes_(limits.held_bytes) {}

  // `where` says whose load it is; the busiest of `sites` gets the blame.
  void check_depth(const ledger::Load& load, std::string_view where, const Sites& sites) {
    if (depth_.passed_by(load.depth.now)) warn_of_depth(load, where, sites);
  }
  void check_bytes(const ledger::Load& load, std::string_view where, const Sites& sites) {
    if (held_bytes_.passed_by(load.held_bytes.now)) warn_of_bytes(load, where, sites);
  }

 private:
  void warn_of_depth(const ledger::Load& load, std::string_view where, const Sites& sites);
  void warn_of_bytes(const ledger::Load& load, std::string_view where, const Sites& sites);

  Alerts& alerts_;
  Doubling depth_;
  Doubling held_bytes_;
};

}  // namespace clleak::layer
