#include "layer/commands/user_events.hpp"

#include "common/platform/inlining.hpp"

namespace clleak::layer {

using ledger::UserEventWaitRecord;

CLLEAK_SIDE_PATH void UserEvents::expect(CommandId event, const void* handle, Index stack) {
  const std::lock_guard lock(mutex_);
  pending_.emplace(event.bits(), Pending{handle, stack});
  by_handle_[handle] = event;
  any_ = true;
}

UserEvents::Change UserEvents::change_of(PendingEvents::iterator event) {
  Change change{CommandId::for_user_event(event->first), {}};
  for (const auto& [queue, wait] : event->second.waits) change.queues.push_back(queue);
  return change;
}

void UserEvents::forget(PendingEvents::iterator event) {
  for (const auto& [queue, wait] : event->second.waits) wait_records_.give_back(wait);
  const auto named = by_handle_.find(event->second.handle);
  if (named != by_handle_.end() && named->second.bits() == event->first) by_handle_.erase(named);
  pending_.erase(event);
  any_ = !pending_.empty();
}

bool UserEvents::is_pending(CommandId event) {
  const std::lock_guard lock(mutex_);
  return pending_.contains(event.bits());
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
                          {0, 0, wait.created, wait.enqueued, 0, 0, 0, 0, 1, 0});
  }
  ++ledger_.at<UserEventWaitRecord>(sum).waiters;
  if (was_last) ++ledger_.at<UserEventWaitRecord>(sum).aborted_events;
}

CLLEAK_SIDE_PATH UserEvents::Change UserEvents::released(CommandId event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return {};
  Change change = change_of(found);
  found->second.released = true;
  for (const auto& [queue, wait] : found->second.waits)
    ledger_.at<UserEventWaitRecord>(wait).released = 1;
  if (found->second.waits.empty()) forget(found);
  return change;
}

CLLEAK_SIDE_PATH UserEvents::Change UserEvents::status_set(CommandId event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return {};
  Change change = change_of(found);
  forget(found);
  return change;
}

CommandId UserEvents::released_event_at(const void* handle) {
  const std::lock_guard lock(mutex_);
  const auto named = by_handle_.find(handle);
  return named != by_handle_.end() ? named->second : CommandId();
}

CLLEAK_SIDE_PATH void UserEvents::add_waiter(CommandId event, const Waiter& waiter) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  if (const auto known = pending.waits.find(waiter.queue); known != pending.waits.end()) {
    ++ledger_.at<UserEventWaitRecord>(known->second).waiters;
    return;
  }
  const Index wait = wait_records_.take();
  if (wait == 0) return ledger_.count_loss(ledger::Loss::commands);
  LedgerWriter::publish(ledger_.at<UserEventWaitRecord>(wait),
                        {.sequence = 0,
                         .queue = waiter.queue,
                         .created = pending.stack,
                         .enqueued = waiter.stack,
                         .event = event.bits(),
                         .waiters = 1,
                         .enqueued_before = waiter.enqueued_before,
                         .blocks_the_rest = waiter.blocks_the_rest ? 1U : 0U,
                         .released = pending.released ? 1U : 0U,
                         .aborted_events = 0});
  pending.waits.emplace(waiter.queue, wait);
}

CLLEAK_SIDE_PATH void UserEvents::remove_waiter(CommandId event, Index queue) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  const auto wait = pending.waits.find(queue);
  if (wait == pending.waits.end()) return;
  auto& record = ledger_.at<UserEventWaitRecord>(wait->second);
  --record.waiters;
  if (pending.released) count_abort(record, record.waiters == 0 && pending.waits.size() == 1);
  if (record.waiters > 0) return;
  wait_records_.give_back(wait->second);
  pending.waits.erase(wait);
  if (pending.released && pending.waits.empty()) forget(found);
}

}  // namespace clleak::layer
