// A finding is data. It gets its words only when it is printed.
//
// It is the sum of its parts, of which there is one for each process and call path. Accepting and
// merging work on a flat list of parts, and only the last stage groups them. The JSON report keeps
// the parts, so all of that works on a saved report just as it does during the run.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/ledger/backlog_rule.hpp"
#include "tools/cli/model/figures.hpp"
#include "tools/cli/model/kinds.hpp"
#include "tools/cli/model/labels.hpp"
#include "tools/cli/model/last_use.hpp"
#include "tools/cli/model/objects.hpp"
#include "tools/cli/model/roles.hpp"
#include "tools/cli/model/stack.hpp"

namespace clleak {

// Of a leak, mildest first.
enum class Trend { one_off, bounded, kept_leaking };
template <>
inline constexpr auto enum_names<Trend> = name_list("one-off", "bounded", "kept-leaking");

// Against a baseline.
enum class Change { added, grown };
template <>
inline constexpr auto enum_names<Change> = name_list("new", "grown");

using ledger::Route;
template <>
inline constexpr auto enum_names<Route> = name_list("parameter", "list", "wait-list",
                                                    "kernel-argument");

using ledger::Reason;
template <>
inline constexpr auto enum_names<Reason> = name_list("none", "changed", "changed-on-stack", "freed",
                                                     "read-again", "overlap", "released-mapping",
                                                     "freed-early", "user-event", "unflushed",
                                                     "fork", "failed-command", "in-callback",
                                                     "interior-pointer", "other-context",
                                                     "system-svm", "at-exit", "in-wait", "in-call",
                                                     "after-failure", "elsewhere");

using ledger::Measure;
template <>
inline constexpr auto enum_names<Measure> = name_list("commands", "bytes");

// NOLINTBEGIN(modernize-use-nullptr): Clang 14 misreads <=>

// A call path that has to do with a finding.
struct Related {
  OpenEnum<Role> role;
  std::uint64_t count = 0;
  std::string call;  // the OpenCL function
  Stack stack;
  std::uint64_t bytes = 0;  // only for Role::path and Role::live, and a crash's objects
  std::vector<std::string> kernels{};
  std::optional<Object> object{};    // if it is not the finding's
  std::string error{};               // the name of the code with which the call failed
  std::uint32_t step = 0;            // its place, from 1, in the chain from a wait to the cause
  std::vector<LastUse> last_uses{};  // of the memory that `bytes` counts
  std::string function{};            // that a look-up asked for
  std::uint32_t launch = 0;          // from 1; a kernel's launch and its arguments have the same
  std::vector<std::uint64_t> work_size{};   // of a launch, if it is known
  std::optional<std::uint32_t> argument{};  // its index

  std::strong_ordering operator<=>(const Related&) const = default;
};

// A kernel's launch, and the creations of the memory that it was given.
struct LaunchPaths {
  const Related* enqueue = nullptr;
  std::vector<const Related*> arguments;
};

// Stands for the cause of a finding about a whole process.
inline const Related no_path{};

// Whether a rule names the program for that cause. It has no frame, or only some runs give it one.
inline bool is_about_program(const OpenEnum<Kind>& kind, const Related& cause) {
  return &cause == &no_path || kind == Kind::driver_growth ||
         (kind == Kind::crash && cause.stack.empty());
}

struct Detail {
  Label label = Label::caveat;
  std::string text;
  std::string stored_label{};  // what a saved report calls it, if that is no label of this release

  std::strong_ordering operator<=>(const Detail&) const = default;
};

struct Explanation {
  std::string summary;
  std::vector<Detail> details;
  std::string advice;

  std::strong_ordering operator<=>(const Explanation&) const = default;
};

// The words of a saved finding that this release cannot make again from its figures.
struct StoredWords : Explanation {
  // What they were written for.
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  std::strong_ordering operator<=>(const StoredWords&) const = default;
};

// What a finding and each of its parts have alike.
struct Evidence {
  static constexpr std::size_t most_serials = 10;
  static constexpr std::size_t most_tests = 100;

  OpenEnum<Kind> kind;
  Severity severity = Severity::error;
  Object object;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Figures figures;
  std::optional<OpenEnum<Trend>> trend;      // of a leak
  std::optional<Object> expected;            // of a bad call: the type that it takes
  std::optional<OpenEnum<Route>> route;      // of a bad call: how the handle reached it
  std::optional<OpenEnum<Measure>> measure;  // of a backlog or growth: which threshold it passed
  std::optional<OpenEnum<Reason>> reason;    // which of the kind's cases it is
  std::string log;                           // the first lines of a failed build's
  std::string command;                       // that runs its process again, if the fix needs that
  std::string device;  // of a failed call: the name of the one whose limits it gives
  std::string driver;  // its name and version, if it is the one that grew
  std::vector<std::string> calls;
  std::vector<std::string> kernels;
  std::vector<std::string> names;      // that the program gave its objects
  std::vector<std::string> tests;      // that made them
  std::vector<std::uint64_t> serials;  // of the first few, all of one process
  std::vector<Related> related;
  std::optional<StoredWords> stored_words;
  // How it differs from the baseline, and the count there if it has grown.
  std::optional<OpenEnum<Change>> change;
  std::uint64_t count_in_baseline = 0;
  // Indexes into Report::processes. They depend on the order of a merge, so they compare last.
  std::vector<std::size_t> processes;

  [[nodiscard]] bool has(Figure name) const { return figures.contains(name); }
  // 0 if it is absent.
  [[nodiscard]] std::uint64_t figure(Figure name) const { return has(name) ? figures.at(name) : 0; }
  [[nodiscard]] std::vector<const Related*> with_role(Role role) const;
  // Likewise, but without those that Finding::launches has.
  [[nodiscard]] std::vector<const Related*> outside_launches(Role role) const;

  std::strong_ordering operator<=>(const Evidence&) const = default;
};

// From the lowest to the highest of some numbers.
struct Interval {
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;

  void add(const Interval& more) {
    *this = {std::min(first, more.first), std::max(last, more.last)};
  }
  [[nodiscard]] std::uint64_t length() const { return last - std::min(first, last); }
  std::strong_ordering operator<=>(const Interval&) const = default;
};

// When one stack of one process created the objects of a part. Calls are numbered from 1, and only
// those that create or enqueue count.
struct Creations {
  static constexpr std::uint64_t milliseconds_for_a_rate = 5000;

  std::size_t process = 0;
  std::uint64_t stack = 0;  // tells the stacks of one process apart
  std::uint64_t count = 0;
  Interval calls{};
  Interval commands{};  // how many the process had enqueued by then, at least; 0 during its set-up
  // Both ends are 0 if the process made all its leaks in too short a time for a rate, since equal
  // runs would give different reports.
  Interval milliseconds{};
  std::uint64_t created = 0;  // by that stack in all, released ones too
  std::uint64_t calls_in_run = 0;
  std::uint64_t commands_in_run = 0;
  // For a few kernels, or programs that have live kernels: a kernel's name for each object.
  std::vector<std::string> kernels{};

  // Extends it over more objects of the same process.
  void add(const Creations& more);
  std::strong_ordering operator<=>(const Creations&) const = default;
};

// Released objects that the objects of a part keep alive.
struct KeptAlive {
  std::size_t process = 0;
  // Several parts may keep the same objects alive, such as their context. Those have the same
  // process and group in each, and count once.
  std::uint64_t group = 0;
  std::vector<Object> through;  // the released objects in between, such as a kernel's program
  ObjectTotal objects;

  std::strong_ordering operator<=>(const KeptAlive&) const = default;
};

// The list of the report that a part goes to.
enum class Disposition { reported, absorbed, suppressed, known };

// The first of its related stacks has its site. They are whole, however few frames a report shows.
struct Part : Evidence {
  std::vector<Creations> creations{};
  std::vector<KeptAlive> kept_alive{};
  Disposition disposition = Disposition::reported;

  [[nodiscard]] const Stack& stack() const;
  // The call paths that a rule or a baseline must accept for the part to be accepted. That is its
  // own path, or for queues the enqueues: unless `all` is set, only those with a real share.
  [[nodiscard]] std::vector<const Related*> causes(bool all = false) const;
  // Parts with the same key have one cause, and so make one finding.
  [[nodiscard]] std::string cause_key() const;
  void renumber_processes(const std::function<std::size_t(std::size_t)>& new_index);
  std::strong_ordering operator<=>(const Part&) const = default;
};

// NOLINTEND(modernize-use-nullptr)

struct KeptAliveNode {
  ObjectTotal objects;
  std::size_t depth = 0;  // 0 if the finding's own objects keep these alive

  bool operator==(const KeptAliveNode&) const = default;
};

struct Finding : Evidence {
  Stack stack;  // of the commonest path to the site
  std::vector<ObjectTotal> kept_alive;
  std::vector<KeptAliveNode> kept_alive_tree;  // the same objects, in tree order
  std::vector<Part> parts;                     // the worst first, and then the largest

  // The counts on its other paths that rules and the baseline have accepted.
  std::uint64_t suppressed = 0;
  std::uint64_t known = 0;

  // Of a leak: the growth that it has absorbed, if that is far larger than the leak itself.
  std::optional<ObjectTotal> growth;

  // `stack`, with the frames that the report leaves out.
  [[nodiscard]] const Stack& whole_stack() const;
  // The suspects other than the creation itself.
  [[nodiscard]] std::vector<const Related*> suspect_retains() const;
  // Those if there are any, or else its own paths; and the commonest of them.
  [[nodiscard]] std::vector<const Related*> paths_to_change() const;
  [[nodiscard]] const Stack& stack_to_change() const;
  // Of a blocked thread: the paths at each step of what it waits for, the nearest first.
  [[nodiscard]] std::vector<std::vector<const Related*>> chain() const;
  // Of a failed call: the commonest code's name. Empty for any other finding.
  [[nodiscard]] std::string error() const;
  // Of a failure for lack of memory: what was live, at the one moment that its figures tell of.
  [[nodiscard]] std::vector<const Related*> live_paths() const;
  // The related stacks that belong to one moment: those of its first part.
  [[nodiscard]] const Evidence& leading() const {
    return parts.empty() ? static_cast<const Evidence&>(*this) : parts.front();
  }
  // Of a crash or a failed wait, at that moment. The most suspect come first.
  [[nodiscard]] std::vector<LaunchPaths> launches() const;
  // Whether all its objects were left behind by calls that failed.
  [[nodiscard]] bool is_left_by_failure() const;
  // That of each of its parts.
  [[nodiscard]] std::string cause_key() const;

  bool operator==(const Finding&) const = default;
};

}  // namespace clleak
