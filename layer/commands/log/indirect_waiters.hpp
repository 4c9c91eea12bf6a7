#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "layer/commands/log/command.hpp"

namespace clleak::layer {

// The commands of other queues that wait for those of one queue. Once that queue is released, they
// are the only way in which a wait can still reach it. The caller provides the lock.
class IndirectWaiters {
 public:
  struct Waiter {
    std::uint64_t awaited;
    CommandId command;
  };

  // With no `command`, the waiter is a callback or a call that the logs do not have. The program
  // has waited for all the queue's commands before `waited_before`.
  void add(Waiter waiter, std::uint64_t waited_before) {
    constexpr std::size_t most = 64;
    std::erase_if(known_, [&](const Waiter& old) { return old.awaited < waited_before; });
    if (waiter.command && known_.size() < most) return known_.push_back(waiter);
    unknown_before_ = std::max(unknown_before_, waiter.awaited + 1);
  }

  // Whether `known` has every waiter of the commands from that number on.
  [[nodiscard]] bool are_known_from(std::uint64_t number) const {
    return unknown_before_ <= number;
  }

  // By the awaited command, oldest first.
  [[nodiscard]] std::vector<Waiter> known() const {
    std::vector<Waiter> sorted = known_;
    std::ranges::sort(sorted, {}, &Waiter::awaited);
    return sorted;
  }

 private:
  std::vector<Waiter> known_;
  std::uint64_t unknown_before_ = 0;
};

}  // namespace clleak::layer
