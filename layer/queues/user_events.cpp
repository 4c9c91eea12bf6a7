#include "layer/queues/user_events.hpp"

#include "layer/inlining.hpp"

namespace clleak::layer {

using ledger::GateRecord;

CLLEAK_SIDE_PATH void UserEvents::expect(Ticket event, const void* handle, Index stack) {
  const std::lock_guard lock(mutex_);
  pending_.emplace(event.bits(), Pending{handle, stack});
  by_handle_[handle] = event;
  any_ = true;
}

void UserEvents::forget(PendingEvents::iterator event) {
  for (const auto& [queue, gate] : event->second.gates) gates_.give_back(gate);
  const auto named = by_handle_.find(event->second.handle);
  if (named != by_handle_.end() && named->second.bits() == event->first) by_handle_.erase(named);
  pending_.erase(event);
  any_ = !pending_.empty();
}

bool UserEvents::is_pending(Ticket event) {
  const std::lock_guard lock(mutex_);
  return pending_.contains(event.bits());
}

// The work is lost just the same, so it must not go with the event's record.
void UserEvents::count_abort(const GateRecord& gate, bool was_last) {
  Index& sum = aborted_[{gate.created, gate.enqueued}];
  if (sum == 0) {
    sum = gates_.take();
    if (sum == 0) return ledger_.count_loss(ledger::Loss::commands);
    LedgerWriter::publish(ledger_.at<GateRecord>(sum),
                          {0, 0, gate.created, gate.enqueued, 0, 0, 0, 0, 1, 0});
  }
  ++ledger_.at<GateRecord>(sum).waiters;
  if (was_last) ++ledger_.at<GateRecord>(sum).aborted_events;
}

CLLEAK_SIDE_PATH void UserEvents::released(Ticket event) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return;
  found->second.released = true;
  for (const auto& [queue, gate] : found->second.gates) ledger_.at<GateRecord>(gate).released = 1;
  if (found->second.gates.empty()) forget(found);
}

CLLEAK_SIDE_PATH Ticket UserEvents::settled(const void* handle) {
  const std::lock_guard lock(mutex_);
  const auto named = by_handle_.find(handle);
  if (named == by_handle_.end()) return {};
  const Ticket event = named->second;
  forget(pending_.find(event.bits()));
  return event;
}

CLLEAK_SIDE_PATH void UserEvents::add_waiter(Ticket event, const Waiter& waiter) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  if (const auto known = pending.gates.find(waiter.queue); known != pending.gates.end()) {
    ++ledger_.at<GateRecord>(known->second).waiters;
    return;
  }
  const Index gate = gates_.take();
  if (gate == 0) return ledger_.count_loss(ledger::Loss::commands);
  LedgerWriter::publish(ledger_.at<GateRecord>(gate),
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
  pending.gates.emplace(waiter.queue, gate);
}

CLLEAK_SIDE_PATH void UserEvents::remove_waiter(Ticket event, Index queue) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(event.bits());
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  const auto gate = pending.gates.find(queue);
  if (gate == pending.gates.end()) return;
  auto& record = ledger_.at<GateRecord>(gate->second);
  --record.waiters;
  if (pending.released) count_abort(record, record.waiters == 0 && pending.gates.size() == 1);
  if (record.waiters > 0) return;
  gates_.give_back(gate->second);
  pending.gates.erase(gate);
  if (pending.released && pending.gates.empty()) forget(found);
}

}  // namespace clleak::layer
