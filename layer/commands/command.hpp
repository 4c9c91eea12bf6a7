#pragma once

#include <cstdint>
#include <vector>

#include "common/ledger/command_id.hpp"

namespace clleak::layer {

using ledger::CommandId;

enum class CommandRole {
  work,
  cleanup,  // an unmap or a free: nothing is lost if the process ends first
  marker,
  barrier,
};

struct NewCommand {
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  CommandRole role = CommandRole::work;
  bool has_wait_list = false;
  std::vector<CommandId> waits{};  // the entries of that list that the layer knows
  // The queue's position before the driver saw the call. Commands that other threads enqueued
  // after that may be ahead of this one or behind it.
  std::uint64_t position = 0;
};

// What has been learned about a command.
enum class Outcome {
  finished,  // and so has everything that it had to wait for
  covered,   // a blocking call has returned that should have waited for it, but that is no proof
  dropped,   // it failed or cannot be followed; this says nothing about other commands
};

// How the layer will learn that a command has finished.
enum class CallbackPlan {
  own_callback,
  // In a long run on an in-order queue, one callback also proves that the commands before it have
  // finished.
  later_callback,
  callback_for_the_run,
};

}  // namespace clleak::layer
