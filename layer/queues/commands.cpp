#include "layer/queues/commands.hpp"

#include <algorithm>

#include "layer/inlining.hpp"

namespace clleak::layer {

Commands::Commands(LedgerWriter& ledger, MemoryMeter& memory, Alerts& alerts,
                   const Options& options)
    : all_(ledger, memory, alerts, options) {
  queues_.reserve(ledger::QueueRecord::capacity);
  queues_.emplace_back();
}

Index Commands::open_queue(Index stack, bool in_order) {
  const std::lock_guard lock(opening_);
  const Index index = all_.queue_records.take();
  if (index == 0) return 0;
  while (queues_.size() <= index) {
    queues_.push_back(std::make_unique<Queue>(all_, static_cast<Index>(queues_.size())));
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

bool Commands::is_in_flight(Ticket ticket) {
  Queue* owner = queue(ticket.queue());
  return owner != nullptr && owner->is_in_flight(ticket.number());
}

bool Commands::is_gated(Ticket ticket) {
  if (!all_.user_events.any_pending()) return false;
  std::unordered_set<std::uint64_t> seen;
  std::map<Index, std::uint64_t> listed_before;
  for (std::vector list = {ticket}; !list.empty();) {
    const Ticket next = list.back();
    list.pop_back();
    if (!seen.insert(next.bits()).second) continue;
    if (next.is_user_event() && all_.user_events.is_pending(next)) return true;
    if (Queue* owner = queue(next.queue()))
      owner->list_prerequisites(next.number(), listed_before[next.queue()], list);
  }
  return false;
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

void Commands::see(Index index, std::uint64_t position) {
  std::vector<Ticket> also;
  if (Queue* seen = queue(index)) seen->program_saw(position, also);
  while (!also.empty()) {
    const Ticket ticket = also.back();
    also.pop_back();
    // One wait counts once on each queue.
    std::erase_if(also, [&](Ticket other) {
      return other.queue() == ticket.queue() && other.number() <= ticket.number();
    });
    if (Queue* seen = queue(ticket.queue())) seen->program_saw(ticket.number() + 1, also);
  }
}

CLLEAK_SIDE_PATH void Commands::program_saw(Ticket ticket, Proof proof) {
  settle(ticket, proof);
  see(ticket.queue(), ticket.number() + 1);
}

void Commands::program_waited_for_queue(Index index, std::uint64_t position, Proof proof) {
  Queue* waited = queue(index);
  if (waited == nullptr) return;
  std::vector<Ticket> also;
  waited->settle_before(position, proof, also);
  settle_all(also, proof);
  see(index, position);
}

void Commands::memory_released(std::vector<Ticket> users, std::uint64_t bytes,
                               ledger::Amount* idle) {
  if (users.empty()) {
    if (idle != nullptr) counters::add_object(*idle, bytes);
    return;
  }
  auto memory = std::make_shared<ReleasedMemory>(bytes, all_.held_bytes, idle);
  std::ranges::sort(users, {}, &Ticket::bits);
  for (auto first = users.begin(); first != users.end();) {
    const auto end = std::find_if(first, users.end(),
                                  [&](Ticket user) { return user.queue() != first->queue(); });
    // The last queue gets this reference, so that memory which none of them needs is never held.
    if (Queue* owner = queue(first->queue())) {
      owner->hold({first, end}, end == users.end() ? std::exchange(memory, nullptr) : memory);
    }
    first = end;
  }
}

void Commands::user_event_failed(Ticket event) {
  std::unordered_set<std::uint64_t> failed = {event.bits()};
  for (std::size_t known = 0; known != failed.size();) {
    known = failed.size();
    for (Index index = 1; index < queue_count_; ++index) queue(index)->drop_dependents(failed);
  }
}

}  // namespace clleak::layer
