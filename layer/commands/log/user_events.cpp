#include "layer/commands/log/user_events.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

using ledger::UserEventWaitRecord;

CLLEAK_SIDE_PATH void UserEvents::expect(CommandId event, const void* handle, Index stack) {
  const std::lock_guard lock(mutex_);
  pending_.emplace(event.bits(), Pending{handle, stack});
  by_handle_[handle] = event;
  any_ = true;
}

void UserEvents::give_back(std::uint64_t event, Index queue, const Waiters& waiters) {
  gates_.erase({queue, waiters.first, event});
  wait_records_.give_back(waiters.record);
}

void UserEvents::forget(PendingEvents::iterator event) {
  for (const auto& [queue, waiters] : event->second.waits) give_back(event->first, queue, waiters);
  const auto named = by_handle_.find(event->second.handle);
  if (named != by_handle_.end() && named->second.bits() == event->first) by_handle_.erase(named);
  pending_.erase(event);
  any_ = !pending_.empty();
}

std::optional<Index> UserEvents::creation_of(CommandId event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  return found != pending_.end() ? std::optional(found->second.stack) : std::nullopt;
}

bool UserEvents::holds_up(CommandId event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  return found != pending_.end() && !found->second.released;
}

// A driver that aborts the waiters of a released event has still lost their work. The report must
// show that after the event's own records are gone.
void UserEvents::count_abort(const UserEventWaitRecord& wait, bool was_last) {
  Index& sum = aborted_[{wait.created, wait.enqueued}];
  if (sum == 0) {
    sum = wait_records_.take();
    if (sum == 0) return ledger_.count_loss(ledger::Loss::commands);
    LedgerWriter::publish(ledger_.at<UserEventWaitRecord>(sum),
                          {0, 0, wait.created, wait.enqueued, 0, 0, 0, 0, 1, 0, 0});
  }
  ++ledger_.at<UserEventWaitRecord>(sum).waiters;
  if (was_last) ++ledger_.at<UserEventWaitRecord>(sum).aborted_events;
}

CLLEAK_SIDE_PATH UserEvents::Change UserEvents::change(CommandId event, bool is_set) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return {};
  Change change{event, {}};
  found->second.released = !is_set;
  for (const auto& [queue, waiters] : found->second.waits) {
    change.queues.push_back(queue);
    if (!is_set) record_of(waiters).released = 1;
  }
  if (is_set || change.queues.empty()) forget(found);
  return change;
}

CommandId UserEvents::released_event_at(const void* handle) {
  const std::lock_guard lock(mutex_);
  const auto named = by_handle_.find(handle);
  return named != by_handle_.end() ? named->second : CommandId();
}

CLLEAK_SIDE_PATH void UserEvents::add_waiter(const WaitEntry& wait, const Waiter& waiter) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(wait.id.bits());
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  const std::uint64_t followers = wait.is_inherited() ? 1 : 0;
  if (const auto known = pending.waits.find(waiter.queue); known != pending.waits.end()) {
    ++record_of(known->second).waiters;
    record_of(known->second).followers += followers;
    return;
  }
  const Waiters waiters{wait_records_.take(), waiter.number};
  if (waiters.record == 0) return ledger_.count_loss(ledger::Loss::commands);
  LedgerWriter::publish(record_of(waiters), {.sequence = 0,
                                             .queue = waiter.queue,
                                             .created = pending.stack,
                                             .enqueued = wait.stack,
                                             .event = wait.id.bits(),
                                             .waiters = 1,
                                             .enqueued_before = waiter.enqueued_before,
                                             .blocks_the_rest = waiter.blocks_the_rest ? 1U : 0U,
                                             .released = pending.released ? 1U : 0U,
                                             .aborted_events = 0,
                                             .followers = followers});
  pending.waits.emplace(waiter.queue, waiters);
  if (waiter.number != 0)
    gates_[{waiter.queue, waiter.number, wait.id.bits()}] = waiter.blocks_the_rest;
}

CLLEAK_SIDE_PATH void UserEvents::remove_waiter(const WaitEntry& wait, Index queue) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(wait.id.bits());
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  const auto waiters = pending.waits.find(queue);
  if (waiters == pending.waits.end()) return;
  UserEventWaitRecord& record = record_of(waiters->second);
  if (wait.is_inherited() && record.followers == 0) return;
  record.followers -= wait.is_inherited() ? 1 : 0;
  --record.waiters;
  // Once no command names a released event any more, it holds up no follower either.
  const bool is_over =
      pending.released && std::ranges::none_of(pending.waits, [&](const auto& entry) {
        return record_of(entry.second).waiters > record_of(entry.second).followers;
      });
  if (pending.released && !wait.is_inherited()) count_abort(record, is_over);
  if (is_over) return forget(found);
  if (record.waiters > 0) return;
  give_back(found->first, queue, waiters->second);
  pending.waits.erase(waiters);
}

void UserEvents::list_gates(Index queue, std::uint64_t number, std::uint64_t follows,
                            std::vector<CommandId>& events) {
  // A program may have thousands pending, and this runs for each entry of a wait list. So a command
  // that is behind more of them is counted only for the nearest.
  constexpr int most = 16;
  const std::lock_guard lock(mutex_);
  const auto first = gates_.lower_bound({queue, 0, 0});
  auto gate = gates_.lower_bound({queue, number + 1, 0});
  for (int seen = 0; seen < most && gate != first; ++seen) {
    const auto& [key, blocks_the_rest] = *--gate;
    if (blocks_the_rest || std::get<1>(key) < follows)
      events.push_back(CommandId::for_user_event(std::get<2>(key)));
  }
}

Index UserEvents::first_waiter(Index queue, CommandId event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end() || !found->second.waits.contains(queue)) return 0;
  return record_of(found->second.waits.at(queue)).enqueued;
}

bool UserEvents::is_news_to(Index queue, CommandId event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return false;
  const auto waiters = found->second.waits.find(queue);
  return waiters == found->second.waits.end() || record_of(waiters->second).blocks_the_rest == 0;
}

}  // namespace clleak::layer
