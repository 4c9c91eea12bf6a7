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
  read_back,  // it brings a result to the host
  upload,     // it only puts data on the device
  discard,    // a migration that leaves the content undefined
  cleanup,    // an unmap or a free: nothing is lost if the process ends first
  marker,
  barrier,
};

// What is lost if the process ends before a command has run.
enum class Stake : std::uint8_t { nothing, work, result };

// The commands of one queue from number `first` up to, but without, `end`.
struct CommandSpan {
  ledger::Index queue = 0;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

// A command or a user event that a command cannot start without.
struct WaitEntry {
  enum class Why : std::uint8_t {
    wait_list,
    order,      // a barrier or a semaphore puts it first
    inherited,  // it is a user event that holds up another of the command's waits
  };

  CommandId id;
  ledger::Index stack = 0;  // of the call that asked for it
  Why why = Why::wait_list;

  [[nodiscard]] bool is_inherited() const { return why == Why::inherited; }
  [[nodiscard]] bool names_user_event() const { return id.is_user_event() && !is_inherited(); }
};

// The commands that a call or another command waits for, and so those that some news is about.
struct Awaited {
  enum class Scope : std::uint8_t {
    command,
    with_earlier,  // and all before it on its queue
    // For these two, the number in `id` is the queue's position at the call.
    whole_queue,
    next_command,  // whatever the queue's order puts before a command that is being enqueued
  };

  CommandId id;
  Scope scope = Scope::command;
};
using Prerequisites = std::vector<Awaited>;

// A step on the way from a blocking call to something that it cannot return without.
struct Dependency {
  static constexpr std::size_t first_step = SIZE_MAX;

  WaitEntry wait;
  // Of the command that has the wait:
  ledger::Index queue = 0;
  ledger::Index kernel_name = 0;
  std::size_t previous = first_step;  // the index of the step that led to that command
};
using Dependencies = std::vector<Dependency>;

struct NewCommand {
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  CommandRole role = CommandRole::work;
  bool has_own_news = false;  // it has an event or blocks, so its end can be learned on its own
  bool has_wait_list = false;
  bool is_launch = false;
  // The entries of that list that the layer knows, unless the queue's order implies them.
  std::vector<WaitEntry> waits{};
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

// Whether the program has waited for a command. Past one of its limits, the layer cannot tell.
enum class Waited : std::uint8_t { no, perhaps, yes };

}  // namespace clleak::layer
