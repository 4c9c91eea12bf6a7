#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "clleak/shared/ledger_layout.hpp"

namespace clleak::layer {

// Live warnings wait here, so that no lock is held while they are said.
class Alerts {
 public:
  struct Alert {
    std::string kind;
    std::string figures;
    ledger::Index stack;
  };

  void raise(Alert alert) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(alert));
    any_ = true;
  }

  [[nodiscard]] bool any() const { return any_.load(std::memory_order_relaxed); }

  std::vector<Alert> take() {
    const std::lock_guard lock(mutex_);
    any_ = false;
    return std::exchange(waiting_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Alert> waiting_;
  std::atomic<bool> any_ = false;
};

// Lets a warning through when its figure passes a threshold, and then at each doubling.
class Doubling {
 public:
  explicit Doubling(std::uint64_t threshold) : quiet_up_to_(threshold) {}

  bool passed_by(std::uint64_t figure) {
    std::uint64_t quiet = quiet_up_to_.load(std::memory_order_relaxed);
    return figure > quiet && quiet_up_to_.compare_exchange_strong(quiet, figure * 2 - 1);
  }

 private:
  std::atomic<std::uint64_t> quiet_up_to_;
};

}  // namespace clleak::layer
