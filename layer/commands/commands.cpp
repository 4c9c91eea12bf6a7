#include "layer/commands/commands.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

Commands::Commands(LedgerWriter& ledger, MemoryMeter& memory, LiveWarnings& warnings,
                   const Options& options)
    : all_(ledger, memory, warnings, options) {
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

CLLEAK_SIDE_PATH void Commands::close_queue(Index index) {
  if (Queue* closing = queue(index)) closing->close();
}

Queue* Commands::queue(Index index) {
  return index < queue_count_ ? queues_[index].get() : nullptr;
}

bool Commands::is_in_flight(CommandId id) {
  Queue* owner = queue(id.queue());
  return owner != nullptr && owner->is_in_flight(id.number());
}

bool Commands::waits_for_user_event(CommandId id) {
  if (!all_.user_events.any_pending()) return false;
  std::unordered_set<std::uint64_t> seen;
  std::map<Index, std::uint64_t> listed_before;
  for (std::vector list = {id}; !list.empty();) {
    const CommandId next = list.back();
    list.pop_back();
    if (!seen.insert(next.bits()).second) continue;
    if (next.is_user_event() && all_.user_events.is_pending(next)) return true;
    if (Queue* owner = queue(next.queue()))
      owner->list_prerequisites(next.number(), listed_before[next.queue()], list);
  }
  return false;
}

void Commands::retire(CommandId id, Outcome outcome) {
  std::vector<CommandId> also;
  if (Queue* owner = queue(id.queue())) owner->retire(id.number(), outcome, also);
  retire_all(also, outcome);
}

// One queue is locked at a time, so wait lists in both directions cannot deadlock.
void Commands::retire_all(std::vector<CommandId>& ids, Outcome outcome) {
  while (!ids.empty()) {
    const CommandId id = ids.back();
    ids.pop_back();
    if (Queue* owner = queue(id.queue())) owner->retire(id.number(), outcome, ids);
  }
}

void Commands::count_wait(Index index, std::uint64_t position) {
  std::vector<CommandId> also;
  if (Queue* waited = queue(index)) waited->count_wait(position, also);
  while (!also.empty()) {
    const CommandId id = also.back();
    also.pop_back();
    // One wait counts once on each queue.
    std::erase_if(also, [&](CommandId other) {
      return other.queue() == id.queue() && other.number() <= id.number();
    });
    if (Queue* waited = queue(id.queue())) waited->count_wait(id.number() + 1, also);
  }
}

CLLEAK_SIDE_PATH void Commands::program_waited_for(CommandId id, Outcome outcome) {
  retire(id, outcome);
  count_wait(id.queue(), id.number() + 1);
}

void Commands::program_waited_for_queue(Index index, std::uint64_t position, Outcome outcome) {
  Queue* waited = queue(index);
  if (waited == nullptr) return;
  std::vector<CommandId> also;
  waited->retire_before(position, outcome, also);
  retire_all(also, outcome);
  count_wait(index, position);
}

void Commands::memory_released(std::vector<CommandId> users, std::uint64_t bytes,
                               ledger::Amount* idle) {
  if (users.empty()) {
    if (idle != nullptr) counters::add_object(*idle, bytes);
  } else {
    hold_for(std::move(users), bytes, idle);
  }
}

CLLEAK_SIDE_PATH void Commands::hold_for(std::vector<CommandId> users, std::uint64_t bytes,
                                         ledger::Amount* idle) {
  auto memory = std::make_shared<ReleasedMemory>(bytes, all_.held_bytes, idle);
  std::ranges::sort(users, {}, &CommandId::bits);
  for (auto first = users.begin(); first != users.end();) {
    const auto end = std::find_if(first, users.end(),
                                  [&](CommandId user) { return user.queue() != first->queue(); });
    // The last queue gets this reference, so that memory which none of them needs is never held.
    if (Queue* owner = queue(first->queue())) {
      owner->count_release({first, end},
                           end == users.end() ? std::exchange(memory, nullptr) : memory);
    }
    first = end;
  }
}

void Commands::user_event_failed(CommandId event) {
  std::unordered_set<std::uint64_t> failed = {event.bits()};
  for (std::size_t known = 0; known != failed.size();) {
    known = failed.size();
    for (Index index = 1; index < queue_count_; ++index) queue(index)->drop_dependents(failed);
  }
}

}  // namespace clleak::layer
