#pragma once

#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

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
    CommandId command{};
  };

  EnqueuedFrees(Commands& commands, Lifetimes& lifetimes, AddressOwners& allocations)
      : commands_(commands), lifetimes_(lifetimes), allocations_(allocations) {}

  void add(CommandId command, std::span<const Free> frees) {
    if (!command || !commands_.waits_for_user_event(command)) return;
    const std::lock_guard lock(mutex_);
    if (frees_.size() + frees.size() > frees_.capacity()) {
      std::erase_if(frees_,
                    [&](const Free& old) { return !commands_.waits_for_user_event(old.command); });
      frees_.reserve(frees_.size() * 2);  // so that the next sweep is as far off again
    }
    for (const Free& free : frees) {
      if (free.allocation.references != 0)
        frees_.push_back({free.allocation, free.context, command});
    }
  }

  // `aborted` is as Commands::user_event_changed gives it.
  void take_back(const std::unordered_set<std::uint64_t>& aborted) {
    const std::lock_guard lock(mutex_);
    std::erase_if(frees_, [&](const Free& free) {
      if (!aborted.contains(free.command.bits())) return false;
      allocations_.add(lifetimes_.revive(free.allocation, free.context), free.allocation.handle);
      return true;
    });
  }

 private:
  Commands& commands_;
  Lifetimes& lifetimes_;
  AddressOwners& allocations_;
  Mutex mutex_;
  std::vector<Free> frees_;
};

}  // namespace clleak::layer
