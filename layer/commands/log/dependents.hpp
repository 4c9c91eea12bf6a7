#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/log/command.hpp"

namespace clleak::layer {

// Who waits for each command or user event, so that a failed user event can abort its waiters with
// no search. Only a command that is enqueued while some user event is pending can be aborted, so
// the others need no entry.
class Dependents {
 public:
  void add(CommandId awaited, CommandId waiter) {
    const std::lock_guard lock(mutex_);
    waiters_.emplace(awaited.bits(), waiter);
  }

  // Takes out the waiters of those commands.
  std::vector<CommandId> take(const CommandSpan& awaited) {
    const std::lock_guard lock(mutex_);
    std::vector<CommandId> taken;
    for (auto entry = waiters_.lower_bound(CommandId(awaited.queue, awaited.first).bits());
         entry != waiters_.end() && entry->first < CommandId(awaited.queue, awaited.end).bits();
         entry = waiters_.erase(entry))
      taken.push_back(entry->second);
    return taken;
  }

  // Drops the waiters for which `is_gone` holds, but only once the entries have doubled.
  void sweep(auto is_gone) {
    const std::lock_guard lock(mutex_);
    if (waiters_.size() <= 2 * size_after_sweep_ + 64) return;
    std::erase_if(waiters_, [&](const auto& entry) { return is_gone(entry.second); });
    size_after_sweep_ = waiters_.size();
  }

 private:
  Mutex mutex_;
  std::multimap<std::uint64_t, CommandId> waiters_;
  std::size_t size_after_sweep_ = 0;
};

}  // namespace clleak::layer
