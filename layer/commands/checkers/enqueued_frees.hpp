#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <span>

#include "layer/commands/commands.hpp"
#include "layer/objects/address_owners.hpp"
#include "layer/objects/lifetimes.hpp"

namespace clleak::layer {

// clEnqueueSVMFree counts as a free at once, since the driver may reuse the address at any time
// after that. But a user event that fails aborts the commands behind it, and their memory stays.
// So this remembers the frees that wait for a user event, and can take them back.
class EnqueuedFrees {
 public:
  struct Free {
    ObjectRecord allocation;  // as it was before
    Handle context;
  };

  EnqueuedFrees(Commands& commands, Lifetimes& lifetimes, AddressOwners& allocations)
      : commands_(commands), lifetimes_(lifetimes), allocations_(allocations) {}

  void add(CommandId command, std::span<const Free> frees) {
    if (!command || !commands_.waits_for_user_event(command)) return;
    const std::lock_guard lock(mutex_);
    if (frees_.size() > 2 * size_after_sweep_) {
      std::erase_if(frees_, [&](const auto& old) {
        return !commands_.waits_for_user_event(std::bit_cast<CommandId>(old.first));
      });
      size_after_sweep_ = frees_.size();
    }
    for (const Free& free : frees) {
      if (free.allocation.references != 0) frees_.emplace(command.bits(), free);
    }
  }

  void take_back(std::span<const CommandSpan> aborted) {
    const std::lock_guard lock(mutex_);
    for (const auto& [queue, first, end] : aborted) {
      for (auto entry = frees_.lower_bound(CommandId(queue, first).bits());
           entry != frees_.end() && entry->first < CommandId(queue, end).bits();
           entry = frees_.erase(entry)) {
        const auto& [allocation, context] = entry->second;
        allocations_.add(lifetimes_.revive(allocation, context), allocation.handle);
      }
    }
  }

 private:
  Commands& commands_;
  Lifetimes& lifetimes_;
  AddressOwners& allocations_;
  Mutex mutex_;
  std::multimap<std::uint64_t, Free> frees_;  // by the bits of their command
  std::size_t size_after_sweep_ = 0;
};

}  // namespace clleak::layer
