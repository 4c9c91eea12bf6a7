// The table of the kinds of finding. docs/contributing/adding-a-kind.md says what else a kind
// needs.
#pragma once

#include <array>
#include <string_view>

#include "tools/cli/model/figures.hpp"
#include "tools/cli/model/open_enum.hpp"

// The columns are those of KindRow. Within a severity, the report keeps this order.
// clang-format off
#define CLLEAK_FINDING_KINDS(KIND) \
  KIND(crash, "crash", warning, sum, varies, invalid_write, \
       "The process died of a fault or an abort.", "the call under way, else the failed call, else the last call", "processes") \
  KIND(over_release, "over-release", error, sum, exact, invalid_free, \
       "An object was released more often than it was owned.", "the bad release", "objects") \
  KIND(use_after_release, "use-after-release", error, sum, exact, invalid_read, \
       "A released handle was used.", "the bad call", "objects") \
  KIND(wrong_type, "wrong-type", error, sum, exact, mismatched_free, \
       "A handle of another type, or a wrong pointer, was passed.", "the bad call", "objects") \
  KIND(freed_in_use, "freed-in-use", error, sum, exact, invalid_write, \
       "Memory was freed while a command still needed it.", "the free", "allocations") \
  KIND(leak, "leak", error, sum, exact, definitely_lost, \
       "An object was never released.", "the creation", "objects") \
  KIND(open_mapping, "open-mapping", error, sum, exact, definitely_lost, \
       "Memory was mapped and never unmapped.", "the map", "mappings") \
  KIND(blocked, "blocked", warning, sum, varies, possibly_lost, \
       "A thread waits for commands, or keeps polling one that has failed.", "the blocking call, or the poll", "threads") \
  KIND(use_after_fork, "use-after-fork", warning, sum, varies, possibly_lost, \
       "A forked child used a driver that its parent had started.", "the child's first create or enqueue", "processes") \
  KIND(unflushed_wait, "unflushed-wait", warning, sum, exact, possibly_lost, \
       "A wait depended on a queue that was never flushed.", "the enqueue with the wait list", "events waited for") \
  KIND(host_memory, "host-memory", warning, sum, varies, invalid_write, \
       "Host memory was changed, reused or shared while OpenCL needed it.", "the transfer, the creation or the free", "transfers, or objects") \
  KIND(backlog, "backlog", error, sum, varies, possibly_lost, \
       "Unfinished work grew with no sign of a bound.", "the busiest enqueue", "commands at the peak") \
  KIND(stalled, "stalled", error, sum, exact, possibly_lost, \
       "Commands wait for a user event that was never set.", "the user event's creation", "user events") \
  KIND(out_of_memory, "out-of-memory", warning, sum, varies, possibly_lost, \
       "A call failed for lack of memory or resources.", "the failed call", "calls") \
  KIND(growth, "growth", warning, sum, exact, possibly_lost, \
       "Live objects rose steadily, with no sign of a bound.", "the creation", "objects at the peak") \
  KIND(heap_growth, "heap-growth", warning, sum, varies, possibly_lost, \
       "With --heap: memory that the program's own code allocated rose steadily.", "the allocation", "allocations, as estimated") \
  KIND(live_at_death, "live-at-death", warning, sum, varies, possibly_lost, \
       "An object was still referenced when the process died.", "the creation", "objects") \
  KIND(unfinished_at_exit, "unfinished-at-exit", warning, sum, varies, possibly_lost, \
       "The program never waited for its last commands.", "the busiest enqueue", "commands") \
  KIND(failed_call, "failed-call", note, sum, exact, possibly_lost, \
       "A create, build, argument, enqueue or wait failed.", "the failed call", "calls") \
  KIND(idle_memory, "idle-memory", note, sum, varies, possibly_lost, \
       "Most of the peak was memory that no command needed any more.", "the creation", "objects") \
  KIND(driver_growth, "driver-growth", note, sum, varies, possibly_lost, \
       "Memory rose that objects and commands do not explain; with --heap, the driver's share.", "with --heap, the program's call", "nothing") \
  KIND(driver_held, "driver-held", note, sum, exact, possibly_lost, \
       "The driver never destroyed released memory.", "the creation", "objects") \
  KIND(churn, "churn", note, sum, exact, possibly_lost, \
       "A large allocation, a context, a queue or a build was made again and again.", "the creation", "objects released, or builds") \
  KIND(unsynchronised, "unsynchronised", note, maximum, varies, possibly_lost, \
       "Very many commands were enqueued with no wait.", "the busiest enqueue", "the most commands with no wait") \
  KIND(null_handle, "null-handle", note, sum, exact, possibly_lost, \
       "A null handle was passed where an object is needed.", "the call", "calls") \
  KIND(late_call, "late-call", note, sum, exact, possibly_lost, \
       "OpenCL was called while the process was exiting.", "the call", "calls")
// clang-format on

namespace clleak {

enum class Severity { error, warning, note };
template <>
inline constexpr auto enum_names<Severity> = name_list("error", "warning", "note");

// Whether equal runs give the same count and bytes. A baseline allows for those that vary.
enum class Repeatability { exact, varies };

// The nearest of Valgrind's errors, for `ctest -T memcheck`.
enum class MemcheckError {
  invalid_free,
  mismatched_free,
  invalid_read,
  invalid_write,
  definitely_lost,
  possibly_lost,
};

#define CLLEAK_ENUMERATOR(id, ...) id,
enum class Kind { CLLEAK_FINDING_KINDS(CLLEAK_ENUMERATOR) };

#define CLLEAK_NAME(id, name, ...) name,
template <>
inline constexpr auto enum_names<Kind> =
    std::to_array<std::string_view>({CLLEAK_FINDING_KINDS(CLLEAK_NAME)});

struct KindRow {
  Kind kind;
  std::string_view name;
  Severity severity;  // the worst that it can have
  Combine totals;     // how the counts and bytes of its parts make the finding's
  Repeatability repeatability;
  MemcheckError memcheck_error;
  std::string_view meaning;
  std::string_view site;  // which call its stack shows
  std::string_view unit;  // what its count is of

  // Whether a count, or a number of bytes, is no more than a baseline allows.
  [[nodiscard]] constexpr bool is_within(std::uint64_t now, std::uint64_t before) const {
    return now <= before + (repeatability == Repeatability::varies ? before / 4 : 0);
  }
};

#define CLLEAK_KIND_ROW(id, name, severity, totals, repeatability, error, ...) \
  KindRow{Kind::id,                                                            \
          name,                                                                \
          Severity::severity,                                                  \
          Combine::totals,                                                     \
          Repeatability::repeatability,                                        \
          MemcheckError::error,                                                \
          __VA_ARGS__},
inline constexpr std::array kind_table = {CLLEAK_FINDING_KINDS(CLLEAK_KIND_ROW)};

constexpr const KindRow& row_of(Kind kind) { return kind_table.at(static_cast<std::size_t>(kind)); }

// A kind that a later release has added is treated as a leak is: its totals add up, and are exact.
inline const KindRow& row_of(const OpenEnum<Kind>& kind) {
  return row_of(kind.known().value_or(Kind::leak));
}

}  // namespace clleak
