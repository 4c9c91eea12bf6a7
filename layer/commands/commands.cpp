#include "layer/commands/commands.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"

namespace clleak::layer {

Commands::Commands(LedgerWriter& ledger, MemoryMeter& memory, LiveWarnings& warnings,
                   const Options& options)
    : all_(ledger, memory, warnings, options) {
  queues_[0] = nullptr;
  all_.lose_track = [this] {
    for (Index index = 1; index < queue_count_; ++index) queue(index)->doubt_waits();
  };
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
  const std::optional<std::uint64_t> identity = queue(index)->close();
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

Dependencies Commands::dependencies_of(std::span<const Awaited> awaited, Dependencies list,
                                       Searched& searched) {
  const auto expand = [&](Awaited commands, std::size_t step) {
    Queue* owner = queue(commands.id.queue());
    if (owner == nullptr || !owner->may_wait_outside()) return;
    const std::size_t first_new = list.size();
    owner->log()->list_dependencies(commands, searched.before[owner->index()], list);
    for (Dependency& added : std::span(list).subspan(first_new)) added.previous = step;
  };
  for (const Awaited& commands : awaited) expand(commands, Dependency::first_step);
  for (std::size_t step = 0; step < list.size(); ++step) {
    if (const CommandId next = list[step].wait.id; searched.commands.insert(next.bits()).second)
      expand({next}, step);
  }
  return list;
}

// It runs for each write of a batch, so a search goes on from where the last one found nothing.
CLLEAK_SIDE_PATH bool Commands::waits_for_user_event(CommandId id) {
  if (!may_wait_for_user_event(id)) return false;
  const auto is_gate = [&](CommandId other) {
    return other.is_user_event() && all_.user_events.is_pending(other);
  };
  std::vector<CommandId> nearest;
  log_of(id)->list_gates(id.number(), nearest);
  if (std::ranges::any_of(nearest, is_gate)) return true;

  const std::lock_guard lock(searching_);
  const bool starts_afresh = ungated_.commands.empty();
  const Awaited command{id};
  const bool waits = std::ranges::any_of(dependencies_of({&command, 1}, {}, ungated_), is_gate,
                                         [](const Dependency& step) { return step.wait.id; });
  if (starts_afresh) most_ungated_ = 2 * ungated_.commands.size() + 1024;
  if (waits || ungated_.commands.size() > most_ungated_) ungated_ = {};
  return waits;
}

void Commands::learn(Awaited commands, News news, bool are_named) {
  // A callback that was set before a fork may name a queue that this process does not have.
  if (commands.id.queue() == 0 || commands.id.queue() >= queue_count_) return;
  // A thread that finds its command waited for already must not return to the program while another
  // is still carrying that news to other queues. The program may then reuse what they needed.
  std::unique_lock lock(spreading_, std::defer_lock);
  if (news.source == Source::program && all_.are_linked) lock.lock();
  Prerequisites also;
  queue(commands.id.queue())->learn(commands, news, are_named, also);
  // One queue is locked at a time, so wait lists in both directions cannot deadlock. The newest
  // goes first, since on an in-order queue that settles the others.
  while (!also.empty()) {
    const Awaited next = also.back();
    also.pop_back();
    if (Queue* owner = queue(next.id.queue())) owner->learn(next, news, false, also);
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
    if (Queue* owner = queue(first->queue()))
      owner->hold({first, end}, end == users.end() ? std::exchange(memory, nullptr) : memory);
    first = end;
  }
}

CLLEAK_SIDE_PATH std::unordered_set<std::uint64_t> Commands::user_event_changed(
    const UserEvents::Change& change, bool has_failed) {
  for (const Index index : change.queues) {
    if (Queue* gated = queue(index)) gated->refresh();
  }
  if (!change.event || !has_failed) return {};
  std::unordered_set<std::uint64_t> failed = {change.event.bits()};
  for (std::size_t known = 0; known != failed.size();) {
    known = failed.size();
    for (Index index = 1; index < queue_count_; ++index) queue(index)->drop_dependents(failed);
  }
  return failed;
}

}  // namespace clleak::layer
