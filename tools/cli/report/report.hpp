// The result of an audit. Every output is made from this alone.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clleak/shared/options.hpp"

namespace clleak {

struct Frame {
  std::string function;  // each is empty, or 0, if unknown
  std::string file;
  int line = 0;
  std::string module;
  std::string module_path;
  std::uint64_t offset = 0;
  std::string source;  // the text of the line; not in a binding
  bool inlined = false;
  bool recursive = false;  // further frames of this function were folded into this one
  bool binding = false;    // between the call site and OpenCL

  bool operator==(const Frame&) const = default;
};

using Stack = std::vector<Frame>;  // innermost first

// The place of the first frame outside the bindings; the size of an empty stack.
std::size_t site_index(const Stack& stack);

// Names a place alike in every process, wherever the module was loaded. Copies of one source line,
// as from inlining or unrolling, are one place.
std::string place_key(const Frame& frame);
std::string site_key(const Stack& stack);
std::string path_key(const Stack& stack);

// At most `frames` frames. Those of the bindings go first, so the call site always stays.
Stack shortened(const Stack& stack, std::size_t frames);

enum class Severity { error, warning, note };
enum class Ending { exit, signal, no_exit_hook, running };
enum class Verdict { clean, findings, incomplete, unaudited };

const char* name_of(Severity severity);
const char* name_of(Ending ending);
const char* name_of(Verdict verdict);

struct Related {
  std::string role;
  std::uint64_t count = 0;
  std::string call;  // the OpenCL function
  Stack stack;
  std::uint64_t bytes = 0;  // only for the role "path"
  std::vector<std::string> kernels{};

  bool operator==(const Related&) const = default;
};

struct Held {
  std::string object;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  bool operator==(const Held&) const = default;
};

// Released objects, and those that they keep alive in turn.
struct HeldTree {
  Held objects;
  std::size_t depth =
      0;  // the entries are in tree order, and 0 is held by the finding's own objects

  bool operator==(const HeldTree&) const = default;
};

struct Detail {
  std::string label;
  std::string text;

  bool operator==(const Detail&) const = default;
};

struct Finding {
  std::string kind;
  Severity severity = Severity::error;
  std::string object;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::string summary;
  std::string advice;
  std::string trend;   // of a leak: one-off, bounded or kept-leaking
  std::string change;  // against a baseline: new or grown
  std::vector<Detail> details;
  std::map<std::string, std::uint64_t> figures;  // the numbers in `details`, for scripts
  std::vector<std::string> calls;
  std::vector<std::string> kernels;
  std::vector<std::string> names;      // that the program gave its objects
  std::vector<std::size_t> processes;  // places in Report::processes
  Stack stack;
  std::vector<Related> related;
  std::vector<Held> holds;
  std::vector<HeldTree> holds_tree;

  bool operator==(const Finding&) const = default;
};

using Series = std::vector<std::uint64_t>;

// A process's figures over time. Every series has one value for each of `microseconds`.
struct History {
  struct Objects {
    std::string object;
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
  Series held_bytes;
  std::vector<Objects> objects;
  std::vector<Queue> queues;

  bool operator==(const History&) const = default;
};

// What a running process has at the moment.
struct State {
  struct Site {
    Held objects;
    Stack stack;

    bool operator==(const Site&) const = default;
  };

  std::uint64_t memory = 0;
  std::uint64_t depth = 0;
  std::uint64_t held_bytes = 0;
  std::vector<Held> objects;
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

  bool operator==(const Process&) const = default;
};

struct RuleUse {
  std::string rule;
  std::string file;
  int line = 0;
  std::uint64_t hits = 0;

  bool operator==(const RuleUse&) const = default;
};

struct BaselineUse {
  std::string file;
  std::vector<Finding> known;  // in this run too; kept so that this report can be the next baseline
  std::vector<Finding> fixed;  // only in the baseline

  bool operator==(const BaselineUse&) const = default;
};

struct Report {
  Verdict verdict = Verdict::unaudited;
  std::vector<std::string> gaps;
  bool lost_records = false;
  std::vector<Process> processes;
  std::vector<Finding> findings;  // worst first
  int num_callers = usual_num_callers;
  std::uint64_t suppressed = 0;  // whole findings
  std::vector<RuleUse> suppressions;
  std::optional<BaselineUse> baseline;

  bool operator==(const Report&) const = default;
};

// Puts the findings in order and gives the verdict. `audited` says that some process created a
// context.
void conclude(Report& report, bool audited);

bool fails_the_run(Severity severity, FailOn fail_on);

// clleak's own part of the exit status: the program's status, if not 0, comes before it.
int exit_status(const Report& report, const Options& options);

}  // namespace clleak
