// What the report says of each process, apart from findings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/text/strings.hpp"
#include "tools/cli/model/objects.hpp"
#include "tools/cli/model/stack.hpp"

namespace clleak {

enum class Ending { exit, signal, no_exit_hook, running };
template <>
inline constexpr auto enum_names<Ending> = name_list("exit", "signal", "no-exit-hook", "running");

using Series = std::vector<std::uint64_t>;

// A process's figures over time. Every series has one value for each of `microseconds`.
struct History {
  struct Objects {
    Object object;
    Series count;
    Series bytes;

    bool operator==(const Objects&) const = default;
  };
  // Its series start at sample `first`.
  struct Queue {
    Stack created;
    std::size_t first = 0;
    Series depth;
    Series held_bytes;

    bool operator==(const Queue&) const = default;
  };

  Series microseconds;
  Series calls;
  Series memory;
  Series depth;
  Series proven_depth;  // empty in older reports, where it equals `depth`
  Series held_bytes;
  std::vector<Objects> objects;
  std::vector<Queue> queues;

  bool operator==(const History&) const = default;
};

// What a running process has at the moment.
struct State {
  struct Site {
    ObjectTotal objects;
    Stack stack;

    bool operator==(const Site&) const = default;
  };

  std::uint64_t memory = 0;
  std::uint64_t depth = 0;
  std::optional<std::uint64_t> proven_depth;  // absent in older reports, where it equals `depth`
  std::uint64_t held_bytes = 0;
  std::vector<ObjectTotal> objects;
  std::vector<Site> sites;  // the largest few
  std::vector<Site> paths;  // by whole stack

  bool operator==(const State&) const = default;
};

struct Process {
  int pid = 0;
  std::vector<std::string> command;
  std::string host;
  std::string rank;  // under MPI
  Ending ended = Ending::no_exit_hook;
  std::optional<int> status;
  std::optional<int> signal;
  std::uint64_t objects = 0;
  std::uint64_t commands = 0;
  std::uint64_t live_objects = 0;
  std::uint64_t ignored_objects = 0;
  std::optional<State> state;
  std::optional<History> history;

  // The name of its file, without the folder.
  [[nodiscard]] std::string program() const {
    return command.empty() ? "" : last_part_of(command.front());
  }

  bool operator==(const Process&) const = default;
};

}  // namespace clleak
