#include "tools/cli/evidence/deaths.hpp"

#include <algorithm>
#include <functional>

#include "common/platform/signals.hpp"

namespace clleak {
namespace {

using ledger::ThreadRecord;

ThreadCall call_of(const Snapshot& snapshot, const ThreadRecord& thread) {
  const ledger::CallState& call = thread.call;
  if (call.is(ledger::CallState::has_stack) && call.stack != 0)
    return {snapshot.stacks[call.stack].call, call.stack, &thread};
  const auto name = snapshot.functions.find(call.function());
  return {name != snapshot.functions.end() ? name->second : "an OpenCL call", 0, &thread};
}

// A wait around a callback's own calls is in no thread's record.
std::vector<ThreadCall> calls_under_way(const Snapshot& snapshot) {
  std::vector<ThreadCall> calls;
  for (const ThreadRecord& thread : snapshot.threads) {
    if (thread.is_in_call()) calls.push_back(call_of(snapshot, thread));
  }
  std::ranges::stable_sort(calls, std::greater(),
                           [](const ThreadCall& call) { return call.thread->serial; });
  for (const ledger::BlockingCallRecord& wait : snapshot.blocking_calls) {
    if (std::ranges::count(calls, wait.stack, &ThreadCall::stack) == 0)
      calls.push_back({snapshot.stacks[wait.stack].call, wait.stack});
  }
  return calls;
}

// These two may not have got as far as their records of a blocking call.
bool is_wait(const Snapshot& snapshot, const ThreadCall& call) {
  return call.function == "clFinish" || call.function == "clWaitForEvents" ||
         std::ranges::any_of(snapshot.blocking_calls, [&](const ledger::BlockingCallRecord& wait) {
           return wait.stack == call.stack && wait.is_release == 0;
         });
}

// A call with no stack goes by its thread's last one, or by the layer's own exit handler.
bool is_made_by_exit(const Snapshot& snapshot, const ThreadCall& call) {
  const ledger::Index stack = call.thread != nullptr ? call.thread->call.stack : call.stack;
  return snapshot.stacks[stack].counts.late_calls != 0 ||
         (call.stack == 0 && snapshot.was_exiting && snapshot.threads.size() == 1);
}

Reason reason_for(const Snapshot& snapshot, const ThreadCall& call) {
  if (is_made_by_exit(snapshot, call)) return Reason::at_exit;
  return is_wait(snapshot, call) ? Reason::in_wait : Reason::in_call;
}

const ledger::RecentFailure* recent_failure(const Snapshot& snapshot,
                                            const ThreadRecord* likeliest) {
  const ThreadRecord* latest = nullptr;
  for (const ThreadRecord& thread : snapshot.threads) {
    if (!thread.has_just_failed(snapshot.calls)) continue;
    if (&thread == likeliest) return &thread.first_failure;
    if (latest == nullptr || thread.last_failure.serial > latest->last_failure.serial)
      latest = &thread;
  }
  return latest != nullptr ? &latest->first_failure : nullptr;
}

// --break-at raises its signal as soon as that serial is taken.
bool has_met_break_point(const Audit& audit, const Snapshot& snapshot) {
  return audit.options.break_at != 0 &&
         std::ranges::any_of(snapshot.threads, [&](const ThreadRecord& thread) {
           return thread.serial == audit.options.break_at && thread.is_in_call();
         });
}

}  // namespace

bool has_crashed(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  return snapshot.process.signal && is_crash_signal(*snapshot.process.signal) &&
         !has_met_break_point(audit, snapshot);
}

std::optional<Death> death_of(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  const bool is_sure = has_crashed(audit, process);
  const bool may_have_crashed = snapshot.process.ended == Ending::no_exit_hook &&
                                !snapshot.process.has_ended_itself() &&
                                !has_met_break_point(audit, snapshot);
  if (snapshot.threads.empty() || (!is_sure && !may_have_crashed)) return {};

  Death death{.calls = calls_under_way(snapshot)};
  std::ranges::stable_sort(death.calls, {},
                           [&](const ThreadCall& call) { return reason_for(snapshot, call); });
  death.failure = recent_failure(snapshot, death.calls.empty() ? nullptr : death.calls[0].thread);
  if (death.failure != nullptr) death.reason = Reason::after_failure;
  if (!death.calls.empty()) death.reason = reason_for(snapshot, death.calls.front());
  return is_sure || death.reason != Reason::elsewhere ? std::optional(death) : std::nullopt;
}

bool explains_death(const Audit& audit, std::size_t process, std::uint64_t may_kill_until) {
  return audit.snapshots[process].calls < may_kill_until && death_of(audit, process);
}

bool is_waiting(const Snapshot& snapshot) {
  return std::ranges::any_of(calls_under_way(snapshot),
                             [&](const ThreadCall& call) { return is_wait(snapshot, call); });
}

}  // namespace clleak
