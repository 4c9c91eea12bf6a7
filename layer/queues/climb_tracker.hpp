#pragma once

#include <algorithm>
#include <cstdint>

#include "clleak/shared/ledger_layout.hpp"

namespace clleak::layer {

// Sums up a figure that rises with each enqueue and falls as commands finish. It uses no clock, so
// a fast loop and a slow one leave the same record.
class ClimbTracker {
 public:
  ClimbTracker() = default;
  explicit ClimbTracker(ledger::Climbs& climbs) : climbs_(&climbs) {}

  void enqueued(std::uint64_t height) {
    ledger::Climb& climb = climbs_->current;
    ++length_;
    climb.peak = std::max(climb.peak, height);
    if (height > mark_ + mark_ / 4) {
      mark_ = height;
      climb.rising = length_;
      climb.level = 0;
    } else if (height >= mark_ / 2) {
      ++climb.level;
    }
  }

  // A tenth counts as drained, since a double-buffered loop never reaches 0.
  void fell_to(std::uint64_t height) {
    ledger::Climb& climb = climbs_->current;
    if (height > climb.peak / 10) return;
    if (climb.peak >= ledger::Climbs::least_kept_peak) {
      climbs_->drained[climbs_->drained_count % climbs_->drained.size()] = climb;
      ++climbs_->drained_count;
    }
    climb = {};
    length_ = 0;
    mark_ = 0;
  }

 private:
  ledger::Climbs* climbs_ = nullptr;
  std::uint64_t length_ = 0;
  std::uint64_t mark_ = 0;
};

}  // namespace clleak::layer
