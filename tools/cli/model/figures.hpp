// The named numbers of findings.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

#include "tools/cli/model/open_enum.hpp"

// Each figure; how it is combined when the parts of a finding are added up; and for the manual, the
// kinds that have it and its meaning. A figure that says yes or no is 1 or 0.
// clang-format off
#define CLLEAK_FIGURES(FIGURE) \
  FIGURE(abandoned, sum, "open-mapping", \
         "mappings whose object is gone") \
  FIGURE(aborted, sum, "stalled", \
         "commands that the driver aborted") \
  FIGURE(address_reused, maximum, "bad calls, crash", \
         "1 if an earlier object had the address of a handle, and there was no `--quarantine`") \
  FIGURE(awaiting_cleaner, sum, "leak, live-at-death", \
         "objects whose handle a Java Cleaner had when the JVM shut down") \
  FIGURE(blocked, of_largest_part, "bad calls", \
         "1 if `--on-misuse` kept the call from the driver") \
  FIGURE(burst_enqueued, of_largest_part, "backlog", \
         "commands enqueued in the worst burst, from its start to its peak") \
  FIGURE(burst_finished, of_largest_part, "backlog", \
         "commands known to have finished in that time") \
  FIGURE(burst_nanoseconds, of_largest_part, "backlog", \
         "the length of that time") \
  FIGURE(bytes_are_unknown, maximum, "growth", \
         "1 if an older report lacks the bytes, which a baseline then does not compare") \
  FIGURE(cached, maximum, "growth", \
         "1 if the contexts are still referenced, so that their `holder` is a guess") \
  FIGURE(calls, sum, "bad calls, null-handle, blocked, driver-growth", \
         "how often the call or the poll was made; for `driver-growth`, the creates and enqueues during the rise") \
  FIGURE(chain_is_cut, maximum, "blocked", \
         "1 if the first steps of the chain are left out") \
  FIGURE(commands, sum, "stalled", \
         "commands that wait") \
  FIGURE(context_released, maximum, "failed-call", \
         "1 if the program had released one of the two contexts") \
  FIGURE(contexts, sum, "out-of-memory", \
         "contexts at the failure, if it has what was live") \
  FIGURE(created, sum, "leak, live-at-death, growth", \
         "objects ever created from the same stacks; for `growth`, only if its `measure` is `bytes`") \
  FIGURE(depth, sum, "backlog", \
         "commands still not known to have finished") \
  FIGURE(device_memory, of_largest_part, "out-of-memory, failed-call", \
         "the size of the device, if known") \
  FIGURE(end_is_unknown, maximum, "blocked", \
         "1 if the wait is counted until the report, since the time of death is unknown") \
  FIGURE(ended, maximum, "blocked", \
         "1 if the process has ended") \
  FIGURE(enqueued, sum, "backlog", \
         "commands in all") \
  FIGURE(enqueued_per_second, of_largest_part, "backlog", \
         "the rate over the worst burst") \
  FIGURE(event_released, maximum, "stalled, blocked", \
         "1 if the program released a user event without setting it") \
  FIGURE(exception, of_largest_part, "crash", \
         "on Windows, the exception's code, if known") \
  FIGURE(exited, maximum, "stalled, unfinished-at-exit", \
         "1 if a process exited normally") \
  FIGURE(exiting, maximum, "crash", \
         "1 if the process had begun to exit") \
  FIGURE(explained, sum, "driver-growth", \
         "bytes taken off for the program's objects and commands") \
  FIGURE(explains_death, maximum, "bad calls, out-of-memory, host-memory", \
         "1 if the process died after it, so that it stands in for a `crash`") \
  FIGURE(finished_per_second, of_largest_part, "backlog", \
         "the rate over the worst burst, of commands known to have finished") \
  FIGURE(first, maximum, "out-of-memory", \
         "1 for a process's first failure") \
  FIGURE(flushed_before_peak, of_largest_part, "backlog", \
         "1 if the queue had been flushed by then") \
  FIGURE(flushes, sum, "backlog", \
         "calls of `clFlush`") \
  FIGURE(function_calls, of_largest_part, "driver-growth", \
         "the process's calls of the part's OpenCL function, or with `own_thread` its commands") \
  FIGURE(gates, sum, "backlog", \
         "pending user events that the commands wait for") \
  FIGURE(giving_back, of_largest_part, "crash", \
         "1 if `--quarantine` was passing on a release that it had put off") \
  FIGURE(held_bytes, of_largest_part, "out-of-memory", \
         "released memory that commands held") \
  FIGURE(in_callback, maximum, "crash", \
         "1 if a callback of the program's was running") \
  FIGURE(in_wait, maximum, "unfinished-at-exit", \
         "1 if a thread was waiting for commands at the end") \
  FIGURE(index, of_largest_part, "bad calls, null-handle, crash", \
         "the handle's place, from 0, among the parameters, in its list or among the kernel's arguments") \
  FIGURE(jvm_heap, maximum, "heap-growth", \
         "1 if it is memory that the JVM has mapped for itself") \
  FIGURE(largest_allocation, of_largest_part, "out-of-memory, failed-call", \
         "the device's limit for one allocation, if known") \
  FIGURE(largest_granted, maximum, "out-of-memory, failed-call", \
         "the largest memory object that the process had been given; only if the request is above that limit") \
  FIGURE(leads, maximum, "out-of-memory", \
         "1 for the failure that leads the report") \
  FIGURE(leak_sanitizer, maximum, "live-at-death", \
         "1 if LeakSanitizer ended the process") \
  FIGURE(limit, of_largest_part, "backlog", \
         "the option's value, if that is what was passed") \
  FIGURE(live, sum, "growth", \
         "objects that are still live") \
  FIGURE(live_bytes, of_largest_part, "out-of-memory", \
         "live memory at the failure") \
  FIGURE(live_kernels, maximum, "driver-held", \
         "1 if the process had not exited and had kernels, which may keep their arguments") \
  FIGURE(loader_shut_down, maximum, "leak", \
         "1 if the loader shut down before the last destructors ran") \
  FIGURE(memory_after, of_largest_part, "backlog", \
         "resident bytes once it had drained, if read") \
  FIGURE(memory_at_peak, of_largest_part, "backlog", \
         "resident bytes at its peak, if read") \
  FIGURE(memory_before, of_largest_part, "backlog", \
         "resident bytes before it, if read") \
  FIGURE(memory_each, maximum, "growth, churn", \
         "resident bytes gained for each context, queue or program") \
  FIGURE(microseconds_since_wait, of_largest_part, "backlog", \
         "at its peak; from its start if there was no wait") \
  FIGURE(most_builds, maximum, "churn", \
         "the most builds of one source") \
  FIGURE(nanoseconds, sum, "driver-growth", \
         "how long the rise took") \
  FIGURE(null_handle, of_largest_part, "crash", \
         "1 if the `failed` call was given a null handle") \
  FIGURE(objects_rose, maximum, "driver-growth", \
         "1 if objects rose too, though by too little to explain it") \
  FIGURE(own_thread, of_largest_part, "driver-growth", \
         "1 if no call was under way, so that the stack is that of the latest command") \
  FIGURE(peak, sum, "churn", \
         "the most objects at once") \
  FIGURE(peak_bytes, maximum, "idle-memory", \
         "the process's peak") \
  FIGURE(peak_depth, maximum, "unsynchronised", \
         "the most commands that were not known to have finished") \
  FIGURE(per_hour, of_largest_part, "growth", \
         "objects gained per hour, over the latter half of the rise") \
  FIGURE(pooled, maximum, "leak, live-at-death, growth", \
         "1 if a pool seems to keep the memory until its commands end") \
  FIGURE(programs_share, sum, "driver-growth", \
         "bytes that the program's own heap gained, which `bytes` leaves out") \
  FIGURE(proven, sum, "backlog", \
         "how much of `count` is proven unfinished; if absent, all") \
  FIGURE(proven_bytes, sum, "backlog", \
         "the same for `bytes`") \
  FIGURE(proven_depth, sum, "backlog", \
         "the same for `depth`") \
  FIGURE(queues, sum, "backlog, stalled, unfinished-at-exit, unsynchronised, out-of-memory", \
         "queues in the finding; for `out-of-memory`, those at the failure") \
  FIGURE(rate_calls, of_largest_part, "heap-growth, driver-growth", \
         "with `--heap`, the creates and enqueues during the rise, with one for each 32 of a long row of other calls") \
  FIGURE(rate_commands, of_largest_part, "growth", \
         "the commands behind the rate per command") \
  FIGURE(rate_nanoseconds, of_largest_part, "heap-growth, driver-growth", \
         "how long those took at the steady rate") \
  FIGURE(rate_objects, of_largest_part, "growth", \
         "the objects behind that rate") \
  FIGURE(references, sum, "leak, live-at-death", \
         "references never released") \
  FIGURE(requested_bytes, of_largest_part, "out-of-memory, failed-call", \
         "the size asked for, if known") \
  FIGURE(results, sum, "unfinished-at-exit", \
         "commands that should have brought data to the host") \
  FIGURE(rise, sum, "driver-growth", \
         "bytes that the process gained") \
  FIGURE(rose_from, of_largest_part, "growth", \
         "where the rise began, in percent of the run's calls; absent if it rose throughout") \
  FIGURE(rose_until, of_largest_part, "growth", \
         "where it ended, likewise") \
  FIGURE(sampled, maximum, "driver-growth", \
         "1 if `--heap` has divided the rise, and 0 if it could not") \
  FIGURE(signal, of_largest_part, "crash", \
         "the signal's number, if known") \
  FIGURE(spread_is_unknown, maximum, "leak", \
         "1 if an older report does not say how the leaks were spread through the work") \
  FIGURE(survived, of_largest_part, "out-of-memory", \
         "1 if the process created or enqueued afterwards, and else 0") \
  FIGURE(too_many_paths, maximum, "leak", \
         "1 if an object had too many retains and releases to name a suspect") \
  FIGURE(transfer_bytes, sum, "growth", \
         "the share of `bytes` that transfers covered") \
  FIGURE(unflushed_bytes, maximum, "backlog", \
         "for a warning, the memory behind commands that were never flushed") \
  FIGURE(unknown_handles, of_largest_part, "crash", \
         "handles of the call that are no objects that clleak has seen") \
  FIGURE(unowned, sum, "driver-growth", \
         "bytes that the process gained and no live allocation has, which `bytes` leaves out") \
  FIGURE(unwaited, maximum, "leak, live-at-death, growth", \
         "commands that piled up with the objects and were not waited for") \
  FIGURE(wait_failed, maximum, "unfinished-at-exit", \
         "1 if the program's last wait failed") \
  FIGURE(waited_before_peak, of_largest_part, "backlog", \
         "1 if the program had waited by then") \
  FIGURE(waited_nanoseconds, maximum, "blocked", \
         "the longest wait") \
  FIGURE(waits, sum, "backlog", \
         "times that the program waited, or saw a command finish") \
  FIGURE(waits_for_user_event, maximum, "freed-in-use", \
         "1 if a pending user event proves it, 0 if a status query does; absent with no proof")
// clang-format on

namespace clleak {

#define CLLEAK_FIGURE_ENUMERATOR(id, ...) id,
enum class Figure { CLLEAK_FIGURES(CLLEAK_FIGURE_ENUMERATOR) };

#define CLLEAK_FIGURE_NAME(id, ...) #id,
template <>
inline constexpr auto enum_names<Figure> =
    std::to_array<std::string_view>({CLLEAK_FIGURES(CLLEAK_FIGURE_NAME)});

enum class Combine { sum, maximum, of_largest_part };

inline std::uint64_t combined(Combine rule, std::uint64_t so_far, std::uint64_t more) {
  if (rule == Combine::of_largest_part) return so_far;
  return rule == Combine::sum ? so_far + more : std::max(so_far, more);
}

#define CLLEAK_FIGURE_RULE(id, rule, ...) Combine::rule,
inline Combine how_to_combine(const OpenEnum<Figure>& figure) {
  constexpr std::array rules = {CLLEAK_FIGURES(CLLEAK_FIGURE_RULE)};
  return figure.known() ? rules.at(static_cast<std::size_t>(*figure.known()))
                        : Combine::of_largest_part;
}

using Figures = std::map<OpenEnum<Figure>, std::uint64_t>;

}  // namespace clleak
