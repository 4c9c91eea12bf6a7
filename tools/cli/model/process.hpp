// What the report says of each process, apart from findings.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/text/strings.hpp"
#include "tools/cli/model/last_use.hpp"
#include "tools/cli/model/objects.hpp"
#include "tools/cli/model/stack.hpp"

namespace clleak {

enum class Ending { exit, signal, no_exit_hook, running, driver_exit };
template <>
inline constexpr auto enum_names<Ending> = name_list("exit", "signal", "no-exit-hook", "running",
                                                     "driver-exit");

// What Process::ended_by may be, besides the name of an exception.
namespace ended_by {
inline constexpr const char* exit_process = "ExitProcess";
inline constexpr const char* terminate_process = "TerminateProcess";
inline constexpr const char* ctrl_c = "Ctrl-C";
inline constexpr const char* abort = "abort()";
inline constexpr const char* unknown = "a crash or TerminateProcess";
}  // namespace ended_by

using Series = std::vector<std::uint64_t>;

// Some objects, and the call path that made them.
struct ObjectsFrom {
  ObjectTotal objects;
  Stack stack;
  std::vector<LastUse> last_uses{};

  bool operator==(const ObjectsFrom&) const = default;
};

// The most that a process has had in memory objects, SVM and USM.
struct Peak {
  std::uint64_t bytes = 0;
  std::vector<ObjectsFrom> paths;  // the largest first; one with no stack sums up the rest
  // The most at any time, with the released memory that commands may still have needed. It is 0 if
  // that is no more than `bytes`.
  std::uint64_t bytes_with_held = 0;

  bool operator==(const Peak&) const = default;
};

// What one line has gained since an earlier snapshot. Either figure may be negative.
struct Gain {
  Object object;
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  Stack stack;  // empty for the lines that a snapshot does not list

  bool operator==(const Gain&) const = default;
};

// Whose a process's resident memory is, in bytes. The first five add up to all of it.
template <class Figure>
struct ByOwner {
  Figure objects{};
  Figure held{};
  Figure driver{};
  Figure program{};
  Figure rest{};
  Figure
      unowned{};  // of the rest: what no live allocation has, and was not there at the first call

  bool operator==(const ByOwner&) const = default;
};
using MemoryOwners = ByOwner<std::uint64_t>;
using OwnersOverTime = ByOwner<Series>;

struct OwnerRow {
  const char* name;
  std::uint64_t MemoryOwners::*bytes;
};
inline constexpr std::array<OwnerRow, 5> owner_table = {
    {{"OpenCL's objects", &MemoryOwners::objects},
     {"held by commands", &MemoryOwners::held},
     {"the driver", &MemoryOwners::driver},
     {"the program", &MemoryOwners::program},
     {"the rest", &MemoryOwners::rest}}};

struct HeapUse {
  MemoryOwners highest;
  MemoryOwners last;

  bool operator==(const HeapUse&) const = default;
};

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

  // The bytes that one call path has in memory objects, SVM or USM, likewise.
  struct Path {
    Object object;
    Stack stack;
    std::size_t first = 0;
    Series bytes;
    bool operator==(const Path&) const = default;
  };
  struct Failure {
    std::uint64_t microseconds = 0;
    std::string call;
    std::string error;
    std::uint64_t requested_bytes = 0;  // these three are 0 if they are unknown
    std::uint64_t device_memory = 0;
    std::uint64_t largest_allocation = 0;
    bool leads = false;  // as Figure::leads
    bool operator==(const Failure&) const = default;
  };

  Series microseconds;
  Series calls;
  Series memory;
  Series depth;
  Series proven_depth;
  Series held_bytes;
  std::vector<Objects> objects;
  std::vector<Queue> queues;
  Series live_bytes;      // of all paths; empty if it was not recorded
  Series highest_bytes;   // the most of that since the sample before; empty in an older report
  Series released_bytes;  // what `held_bytes` is the peak of; empty if there never was any
  std::vector<Path> paths;
  std::uint64_t resolution_microseconds = 0;  // of those four; 0 if they have every change
  std::uint64_t peak_microseconds = 0;
  std::vector<Failure> failures;
  std::optional<OwnersOverTime> owners;  // under --heap

  bool operator==(const History&) const = default;
};

// What a running process has at the moment.
struct State {
  std::uint64_t time = 0;  // of that moment, in microseconds since 1970
  std::uint64_t memory = 0;
  std::uint64_t depth = 0;
  std::uint64_t proven_depth = UINT64_MAX;  // those of them that are known to be unfinished
  std::uint64_t held_bytes = 0;
  std::vector<ObjectTotal> objects;
  std::vector<ObjectsFrom> sites;            // the largest few
  std::vector<ObjectsFrom> paths;            // by whole stack
  std::optional<std::vector<Gain>> changes;  // if the baseline has an earlier state

  bool operator==(const State&) const = default;
};

struct Process {
  std::string id;  // random, since containers repeat pids and host names
  int pid = 0;
  std::vector<std::string> command;
  std::string host;
  std::string rank;  // under MPI
  Ending ended = Ending::no_exit_hook;
  std::optional<int> status;
  std::optional<int> signal;
  std::string ended_by;       // on Windows, unless it exited
  std::string failed_search;  // for a platform or a device, if it never created a context
  std::uint64_t objects = 0;
  std::uint64_t commands = 0;
  std::uint64_t live_objects = 0;
  std::uint64_t ignored_objects = 0;
  std::optional<std::uint64_t> launches;  // these two are absent if they were not recorded
  std::optional<Peak> peak;
  std::optional<HeapUse> heap;
  std::optional<State> state;
  std::optional<History> history;

  [[nodiscard]] std::uint64_t peak_bytes() const { return peak ? peak->bytes : 0; }
  // Whether it is known to have asked for its own end, even if it ran no exit handlers.
  [[nodiscard]] bool has_ended_itself() const {
    return status.has_value() || ended_by == ended_by::exit_process;
  }
  // The name of its file, without the folder.
  [[nodiscard]] std::string program() const {
    return command.empty() ? "" : last_part_of(command.front());
  }

  bool operator==(const Process&) const = default;
};

// Quoted for a shell. One that is very long ends in a comment that says so.
std::string command_to_type(const Process& process);

}  // namespace clleak
