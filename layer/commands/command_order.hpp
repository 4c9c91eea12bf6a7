#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "layer/commands/command.hpp"

namespace clleak::layer {

// OpenCL's rules for what a command has to wait for on its queue, apart from its own wait list.
class CommandOrder {
 public:
  // clEnqueueBarrier and clEnqueueWaitForEvents have no event. Nothing tells when they finish, so
  // they only order the commands that follow.
  void add_legacy_barrier(const NewCommand& barrier) {
    if (!barrier.has_wait_list) legacy_position_ = std::max(legacy_position_, barrier.position);
    // Forgetting a wait loses only a second proof: each command still has its own callback.
    constexpr std::size_t most_waits = 256;
    if (legacy_waits_.size() > most_waits) legacy_waits_.clear();
    legacy_waits_.insert(legacy_waits_.end(), barrier.waits.begin(), barrier.waits.end());
  }

  // What the legacy barriers since the last command wait for.
  [[nodiscard]] const std::vector<CommandId>& trailing_waits() const { return legacy_waits_; }

  // Adds to the command's `waits`. Returns the position before which all the queue's commands must
  // finish first.
  std::uint64_t add(CommandId id, NewCommand& command, bool in_order) {
    command.waits.insert(command.waits.end(), legacy_waits_.begin(), legacy_waits_.end());
    legacy_waits_.clear();
    if (!in_order && last_barrier_) command.waits.push_back(last_barrier_);
    if (command.role == CommandRole::barrier) last_barrier_ = id;
    const bool orders = command.role == CommandRole::marker || command.role == CommandRole::barrier;
    return in_order || (orders && !command.has_wait_list) ? command.position : legacy_position_;
  }

 private:
  std::uint64_t legacy_position_ = 0;
  std::vector<CommandId> legacy_waits_;
  CommandId last_barrier_;
};

}  // namespace clleak::layer
