#pragma once

#include <algorithm>
#include <cstdint>

#include "common/ledger/load.hpp"

namespace clleak::layer {

// Finds the bursts of a figure that rises with the program's calls and falls as commands finish. It
// uses no clock, so a fast loop and a slow one leave the same record.
class BurstTracker {
 public:
  BurstTracker(ledger::Gauge& gauge, std::uint64_t threshold)
      : gauge_(&gauge), least_kept_peak_(threshold / 4 * 3) {}

  void update(std::uint64_t height, std::uint64_t steps) {
    if (steps > 0 || height > height_) {
      rise(height, steps);
    } else if (height < height_) {
      fall(height);
    }
    gauge_->now = height_ = height;
  }

  [[nodiscard]] bool is_drained() const { return gauge_->current.peak == 0; }

 private:
  void rise(std::uint64_t height, std::uint64_t steps) {
    ledger::Burst& burst = gauge_->current;
    length_ += steps;
    burst.peak = std::max(burst.peak, height);
    if (height > mark_ + mark_ / 4) {
      mark_ = height;
      burst.rising = std::max<std::uint64_t>(length_, 1);
      burst.level = 0;
    } else if (height >= mark_ / 2) {
      burst.level += steps;
    }
    if (height == 0) length_ = 0;  // no burst has begun
  }

  // A tenth counts as drained, since a double-buffered loop never reaches 0.
  void fall(std::uint64_t height) {
    ledger::Burst& burst = gauge_->current;
    if (height > burst.peak / 10) return;
    if (burst.peak >= least_kept_peak_) {
      gauge_->kept[gauge_->kept_count % gauge_->kept.size()] = burst;
      ++gauge_->kept_count;
    }
    gauge_->second_highest =
        std::max(gauge_->second_highest, std::min(burst.peak, gauge_->highest.peak));
    if (burst.peak > gauge_->highest.peak) gauge_->highest = burst;
    burst = {};
    length_ = 0;
    mark_ = 0;
  }

  ledger::Gauge* gauge_;
  // A lower burst cannot be within a quarter of one that passes the threshold, so it shows no
  // bound.
  std::uint64_t least_kept_peak_;
  std::uint64_t height_ = 0;  // at the last update; the gauge's own has counted on since
  std::uint64_t length_ = 0;
  std::uint64_t mark_ = 0;  // the height at which it last grew by a quarter
};

}  // namespace clleak::layer
