#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "common/ledger/layout.hpp"
#include "common/platform/short_lock.hpp"

namespace clleak::layer {

// Counts how often the process builds the same thing.
class Builds {
 public:
  // `hash` is of the source, the options and the devices. `creator` made the program.
  void count(ledger::StackRecord& creator, std::uint64_t hash) {
    const std::lock_guard lock(mutex_);
    // A program may generate sources without end.
    constexpr std::size_t most_remembered = 4096;
    if (times_.size() == most_remembered) times_.clear();
    const std::uint64_t times = ++times_[hash];
    if (times == 1) return;
    ++creator.rebuilds;
    creator.most_builds = std::max(creator.most_builds, times);
  }

 private:
  Mutex mutex_;
  std::unordered_map<std::uint64_t, std::uint64_t> times_;
};

}  // namespace clleak::layer
