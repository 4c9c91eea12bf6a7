#pragma once

#include <algorithm>
#include <cstdint>

#include "clleak/shared/load.hpp"

namespace clleak::layer {

// Sums up a figure that rises with the program's calls and falls as commands finish. It uses no
// clock, so a fast loop and a slow one leave the same record.
class ClimbTracker {
 public:
  ClimbTracker(ledger::Gauge& gauge, std::uint64_t threshold)
      : gauge_(&gauge), least_kept_peak_(threshold / 4 * 3) {}

  void update(std::uint64_t height, std::uint64_t steps) {
    if (steps > 0 || height > gauge_->now) {
      rise(height, steps);
    } else if (height < gauge_->now) {
      fall(height);
    }
    gauge_->now = height;
  }

  [[nodiscard]] bool is_drained() const { return gauge_->current.peak == 0; }

 private:
  void rise(std::uint64_t height, std::uint64_t steps) {
    ledger::Climb& climb = gauge_->current;
    length_ += steps;
    climb.peak = std::max(climb.peak, height);
    if (height > mark_ + mark_ / 4) {
      mark_ = height;
      climb.rising = std::max<std::uint64_t>(length_, 1);
      climb.level = 0;
    } else if (height >= mark_ / 2) {
      climb.level += steps;
    }
    if (height == 0) length_ = 0;  // nothing has begun to climb
  }

  // A tenth counts as drained, since a double-buffered loop never reaches 0.
  void fall(std::uint64_t height) {
    ledger::Climb& climb = gauge_->current;
    if (height > climb.peak / 10) return;
    if (climb.peak >= least_kept_peak_) {
      gauge_->kept[gauge_->kept_count % gauge_->kept.size()] = climb;
      ++gauge_->kept_count;
    }
    gauge_->second_highest =
        std::max(gauge_->second_highest, std::min(climb.peak, gauge_->highest.peak));
    if (climb.peak > gauge_->highest.peak) gauge_->highest = climb;
    climb = {};
    length_ = 0;
    mark_ = 0;
  }

  ledger::Gauge* gauge_;
  std::uint64_t least_kept_peak_;
  std::uint64_t length_ = 0;
  std::uint64_t mark_ = 0;
};

}  // namespace clleak::layer
