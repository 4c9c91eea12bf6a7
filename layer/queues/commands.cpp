#include "layer/queues/commands.hpp"

namespace clleak::layer {

Commands::Commands(LedgerWriter& ledger) : tables_(ledger) {
  queues_.reserve(ledger::QueueRecord::capacity);
  queues_.emplace_back();
}

Index Commands::open_queue(Index stack, bool in_order) {
  const std::lock_guard lock(opening_);
  const Index index = tables_.queues.take();
  if (index == 0) return 0;
  while (queues_.size() <= index) {
    queues_.push_back(std::make_unique<Queue>(tables_, static_cast<Index>(queues_.size())));
  }
  queue_count_ = static_cast<Index>(queues_.size());
  queues_[index]->open(stack, in_order);
  return index;
}

void Commands::close_queue(Index index) {
  if (Queue* closing = queue(index)) closing->close();
}

Queue* Commands::queue(Index index) {
  return index < queue_count_ ? queues_[index].get() : nullptr;
}

void Commands::settle(Ticket ticket, Proof proof) {
  std::vector<Ticket> also;
  if (Queue* owner = queue(ticket.queue())) owner->settle(ticket.number(), proof, also);
  settle_all(also, proof);
}

// One queue is locked at a time, so wait lists in both directions cannot deadlock.
void Commands::settle_all(std::vector<Ticket>& tickets, Proof proof) {
  while (!tickets.empty()) {
    const Ticket ticket = tickets.back();
    tickets.pop_back();
    if (Queue* owner = queue(ticket.queue())) owner->settle(ticket.number(), proof, tickets);
  }
}

void Commands::program_saw(Ticket ticket, Proof proof) {
  settle(ticket, proof);
  if (Queue* owner = queue(ticket.queue())) owner->program_saw(ticket.number() + 1);
}

void Commands::program_waited_for_queue(Index index, std::uint64_t position, Proof proof) {
  Queue* waited = queue(index);
  if (waited == nullptr) return;
  std::vector<Ticket> also;
  waited->settle_before(position, proof, also);
  waited->program_saw(position);
  settle_all(also, proof);
}

void Commands::user_event_failed(Ticket event) {
  std::unordered_set<std::uint64_t> failed = {event.bits()};
  for (std::size_t known = 0; known != failed.size();) {
    known = failed.size();
    for (Index index = 1; index < queue_count_; ++index) queue(index)->drop_dependents(failed);
  }
}

}  // namespace clleak::layer
