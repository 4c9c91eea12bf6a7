#include "layer/commands/commands.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"

namespace clleak::layer {

Commands::Commands(LedgerWriter& ledger, MemoryMeter& memory, LiveWarnings& warnings,
                   const Options& options)
    : all_(ledger, memory, warnings, options) {
  queues_[0] = nullptr;
}

Index Commands::open_queue(Index stack, bool in_order, Asking asking) {
  const std::lock_guard lock(mutex_);
  const Index index = all_.queue_records.take();
  if (index == 0) return 0;
  on_side_stack([&] {
    for (Index added = queue_count_; added <= index; queue_count_ = ++added)
      queues_[added] = owned_queues_.emplace_back(std::make_unique<Queue>(all_, added)).get();
    queues_[index]->open(stack, in_order, asking);
  });
  return index;
}

// A program may release queues without end and never wait for them, so only the newest stay.
CLLEAK_SIDE_PATH void Commands::close_queue(Index index) {
  constexpr std::size_t most_closed = 256;
  const std::optional<std::uint64_t> identity = index != 0 ? queue(index)->close() : std::nullopt;
  if (!identity) return;
  const std::lock_guard lock(mutex_);
  closed_queues_.push_back({index, *identity});
  // Two for each that is added, so that the list shrinks again after some have had to stay.
  for (int tries = 0; tries < 2 && closed_queues_.size() > most_closed; ++tries) {
    const ClosedQueue oldest = closed_queues_.front();
    closed_queues_.pop_front();
    if (!queue(oldest.index)->give_up(oldest.identity)) closed_queues_.push_back(oldest);
  }
}

bool Commands::is_open(CommandId id) {
  Queue* owner = queue(id.queue());
  return owner != nullptr && owner->is_open(id.number());
}

bool Commands::may_be_unfinished(CommandId id) {
  Queue* owner = queue(id.queue());
  return owner != nullptr && owner->may_be_unfinished(id.number());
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

void Commands::learn(Prerequisite command, News news) {
  // A callback that was set before a fork may name a queue that this process does not have.
  if (command.id.queue() == 0 || command.id.queue() >= queue_count_) return;
  Prerequisites also;
  queue(command.id.queue())->learn(command, news, true, also);
  spread(also, news);
}

void Commands::program_waited_for_queue(Queue& queue, std::uint64_t position, Outcome outcome) {
  Prerequisites also;
  queue.learn_of_whole_queue(position, outcome, also);
  spread(also, {outcome, Source::program});
}

// One queue is locked at a time, so wait lists in both directions cannot deadlock. The newest goes
// first, since on an in-order queue that settles the others.
void Commands::spread(Prerequisites& commands, News news) {
  while (!commands.empty()) {
    const Prerequisite command = commands.back();
    commands.pop_back();
    if (Queue* owner = queue(command.id.queue())) owner->learn(command, news, false, commands);
  }
}

CLLEAK_SIDE_PATH void Commands::memory_released(std::span<CommandId> users, std::uint64_t bytes,
                                                ledger::Amount* idle) {
  auto memory = std::make_shared<ReleasedMemory>(bytes, all_.held_bytes, idle);
  std::ranges::sort(users, {}, &CommandId::bits);
  for (auto first = users.begin(); first != users.end();) {
    const auto end = std::find_if(first, users.end(),
                                  [&](CommandId user) { return user.queue() != first->queue(); });
    // The last queue gets this reference, so that memory which none of them needs is never held.
    if (Queue* owner = queue(first->queue())) {
      owner->hold({first, end}, end == users.end() ? std::exchange(memory, nullptr) : memory);
    }
    first = end;
  }
}

CLLEAK_SIDE_PATH void Commands::user_event_changed(const UserEvents::Change& change,
                                                   bool has_failed) {
  for (const Index index : change.queues) {
    if (Queue* gated = queue(index)) gated->drop_opened_gates();
  }
  if (!change.event || !has_failed) return;
  std::unordered_set<std::uint64_t> failed = {change.event.bits()};
  for (std::size_t known = 0; known != failed.size();) {
    known = failed.size();
    for (Index index = 1; index < queue_count_; ++index) queue(index)->drop_dependents(failed);
  }
}

}  // namespace clleak::layer
