#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "layer/commands/log/user_events.hpp"

namespace clleak::layer {

// OpenCL's rules for what a command has to wait for on its queue, apart from its own wait list.
class CommandOrder {
 public:
  // clEnqueueBarrier and clEnqueueWaitForEvents have no event. Nothing tells when they finish, so
  // they only order the commands that follow.
  void add_legacy_barrier(const NewCommand& barrier) {
    if (!barrier.has_wait_list) legacy_position_ = std::max(legacy_position_, barrier.position);
    legacy_waits_.insert(legacy_waits_.end(), barrier.waits.begin(), barrier.waits.end());
  }

  // What the legacy barriers before the next command wait for.
  [[nodiscard]] const std::vector<WaitEntry>& trailing_waits() const { return legacy_waits_; }
  std::vector<WaitEntry> take_trailing_waits() { return std::exchange(legacy_waits_, {}); }

  // Out of order, a new command follows this barrier, and all commands before that position.
  [[nodiscard]] CommandId last_barrier() const { return last_barrier_; }
  [[nodiscard]] std::uint64_t legacy_position() const { return legacy_position_; }

  // Adds to the command's `waits`. All commands before the returned position must finish first.
  std::uint64_t add(CommandId id, NewCommand& command, bool in_order, UserEvents& user_events) {
    if (!legacy_waits_.empty()) {
      command.waits.insert(command.waits.end(), legacy_waits_.begin(), legacy_waits_.end());
      // Out of order, later commands need not follow this one, but a user event holds them up too.
      std::erase_if(legacy_waits_, [&](const WaitEntry& wait) {
        return in_order || !user_events.is_pending(wait.id);
      });
    }
    if (!in_order && last_barrier_)
      command.waits.push_back({last_barrier_, command.stack, WaitEntry::Why::order});
    if (command.role == CommandRole::barrier) last_barrier_ = id;
    const bool orders = command.role == CommandRole::marker || command.role == CommandRole::barrier;
    return in_order || (orders && !command.has_wait_list) ? command.position : legacy_position_;
  }

 private:
  std::uint64_t legacy_position_ = 0;
  std::vector<WaitEntry> legacy_waits_;
  CommandId last_barrier_;
};

}  // namespace clleak::layer
