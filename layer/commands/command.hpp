#pragma once

#include <cstdint>
#include <vector>

#include "common/ledger/command_id.hpp"
#include "common/ledger/load.hpp"

namespace clleak::layer {

using ledger::CommandId;
using ledger::Work;

enum class CommandRole : std::uint8_t {
  work,
  cleanup,  // an unmap or a free: nothing is lost if the process ends first
  marker,
  barrier,
};

struct NewCommand {
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  CommandRole role = CommandRole::work;
  bool has_own_news = false;  // it has an event or blocks, so its end can be learned on its own
  bool has_wait_list = false;
  bool is_launch = false;
  // The entries of that list that the layer knows, unless the queue's order implies them.
  std::vector<CommandId> waits{};
  // The queue's position before the driver saw the call. Commands that other threads enqueued
  // after that may be ahead of this one or behind it.
  std::uint64_t position = 0;
  std::uint64_t thread = 0;
};

enum class Outcome : std::uint8_t {
  finished,
  // There is no reason to follow it further, but no proof that it ran to its end. It has failed, or
  // a blocking write has returned, which Intel's CPU runtime does with nothing finished.
  covered,
};

// Who learned that a command has ended. Only what the program learns counts as its wait.
enum class Source : std::uint8_t { program, layer };

// What has been learned about a command. It also holds for all that the command had to wait for.
struct News {
  Outcome outcome;
  Source source;
};

// A command that some news applies to, because another one waited for it.
struct Prerequisite {
  CommandId id;
  bool with_earlier = false;  // so do all before it on its queue
};
using Prerequisites = std::vector<Prerequisite>;

// An event that the layer has a reference to, in order to ask for its status. Whoever takes one out
// of a container owns that reference.
struct KeptEvent {
  void* event = nullptr;
  CommandId id;
};

}  // namespace clleak::layer
