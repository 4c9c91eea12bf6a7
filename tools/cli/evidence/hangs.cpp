#include "tools/cli/evidence/hangs.hpp"

#include <algorithm>

#include "tools/cli/evidence/deaths.hpp"

namespace clleak {

std::uint64_t nanoseconds_since(const Snapshot& snapshot, std::int64_t time) {
  if (snapshot.alive_until <= time) return 0;
  return static_cast<std::uint64_t>(snapshot.alive_until) - static_cast<std::uint64_t>(time);
}

Reason cause_of_hang(const Snapshot& snapshot, const ledger::BlockingCallRecord& call) {
  if (call.is_in_callback != 0) return Reason::in_callback;
  return call.reason == Reason::none && snapshot.forked ? Reason::fork : call.reason;
}

bool is_hang(const Audit& audit, std::size_t process, const ledger::BlockingCallRecord& call) {
  // A wait with no cause is worth a note only once it is longer than most kernels run.
  constexpr std::uint64_t long_wait = 10'000'000'000;
  // On most drivers a release returns at once, and was merely caught on its way.
  constexpr std::uint64_t long_release = 50'000'000;
  const Snapshot& snapshot = audit.snapshots[process];
  const std::uint64_t waited = nanoseconds_since(snapshot, call.since);
  if (call.is_release != 0 && waited < long_release) return false;
  if (cause_of_hang(snapshot, call) != Reason::none) return true;
  const bool died_behind_other_queue =
      call.cause.stack != 0 && snapshot.process.ended != Ending::running;
  return (died_behind_other_queue || waited >= long_wait) && !has_crashed(audit, process);
}

// The thread must still be at it: it has neither paused nor made other calls for much longer than
// one pass of its loop takes.
bool polls_for_ever(const Snapshot& snapshot, const ledger::ThreadRecord& thread) {
  constexpr std::uint64_t least_polls = 5;
  constexpr std::uint64_t least_pause = 2'000'000'000;
  const ledger::FailedPolls& polls = thread.polls;
  if (polls.times < least_polls || polls.serial != thread.serial ||
      snapshot.process.ended == Ending::exit)
    return false;
  const std::uint64_t passes = polls.times - 1;
  const std::uint64_t pause = nanoseconds_since(snapshot, polls.last_time);
  const std::uint64_t time_of_pass =
      (nanoseconds_since(snapshot, polls.first_time) - pause) / passes;
  const std::uint64_t calls_of_pass = (polls.last_call - polls.first_call) / passes;
  // A running thread may have polled again while its record was being read.
  const std::uint64_t calls_since = thread.calls - std::min(thread.calls, polls.last_call);
  return calls_since <= 2 * calls_of_pass &&
         (snapshot.end_is_unknown || pause <= std::max(least_pause, 4 * time_of_pass));
}

bool has_blocked_thread(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  return std::ranges::any_of(snapshot.blocking_calls,
                             [&](const auto& call) { return is_hang(audit, process, call); }) ||
         std::ranges::any_of(snapshot.threads,
                             [&](const auto& thread) { return polls_for_ever(snapshot, thread); });
}

}  // namespace clleak
