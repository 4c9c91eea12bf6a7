#pragma once

#include <atomic>
#include <string>
#include <utility>
#include <vector>

#include "common/ledger/layout.hpp"
#include "common/platform/fences.hpp"
#include "common/platform/short_lock.hpp"

namespace clleak::layer {

// Live warnings wait here, so that no lock is held while they are said.
class LiveWarnings {
 public:
  struct LiveWarning {
    std::string message;
    ledger::Index stack;
  };

  void raise(LiveWarning warning) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(warning));
    any_ = true;
  }

  [[nodiscard]] bool any() const { return is_set_now(any_); }

  std::vector<LiveWarning> take() {
    const std::lock_guard lock(mutex_);
    any_ = false;
    return std::exchange(waiting_, {});
  }

 private:
  Mutex mutex_;
  std::vector<LiveWarning> waiting_;
  std::atomic<bool> any_ = false;
};

}  // namespace clleak::layer
