#include "layer/commands/commands.hpp"

#include <algorithm>
#include <functional>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"

namespace clleak::layer {

Commands::Commands(LedgerWriter& ledger, MemoryMeter& memory, LiveWarnings& warnings,
                   const Options& options)
    : all_(ledger, memory, warnings, options) {
  queues_[0] = nullptr;
  all_.lose_track = [this] {
    for (Index index = 1; index < queue_count_; ++index) queue(index)->doubt_waits();
    all_.doubts_have_changed = true;
  };
}

Index Commands::open_queue(Index stack, bool in_order, QueueHabits habits) {
  const std::lock_guard lock(mutex_);
  const Index index = all_.queue_records.take();
  if (index == 0) return 0;
  on_side_stack([&] {
    for (Index added = queue_count_; added <= index; queue_count_ = ++added)
      queues_[added] = owned_queues_.emplace_back(std::make_unique<Queue>(all_, added)).get();
    queues_[index]->open(stack, in_order, habits);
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
    if (!give_up(oldest)) closed_queues_.push_back(oldest);
  }
}

bool Commands::give_up(const ClosedQueue& closed) {
  const std::lock_guard lock(spreading_);  // no wait may pass while the way is being changed
  std::vector<Queue::Bequest> bequests;
  const bool is_gone = queue(closed.index)->give_up(closed.identity, bequests);
  for (Queue::Bequest& bequest : bequests) {
    if (hand_over(bequest)) continue;
    // A wait may still come, and would then go unseen. So it is taken to have come already.
    all_.lose_track();
    spread(bequest.prerequisites, {Outcome::covered, Source::program});
  }
  return is_gone;
}

// Returns false if the heir cannot take it.
bool Commands::hand_over(const Queue::Bequest& bequest) {
  const CommandId heir = bequest.heir;
  // It has been waited for, or was given up and has passed its own wait list on.
  if (heir && !log_of(heir)->is_unwaited(heir.number())) return true;
  std::vector<CommandId> needed;
  for (const auto& [id, scope] : bequest.prerequisites) {
    if (scope != Awaited::Scope::command) return false;
    if (!id.is_user_event() && log_of(id)->is_unwaited(id.number())) needed.push_back(id);
  }
  // In order, the newest command of a queue stands for the others. So a chain does not add up.
  std::ranges::sort(needed, std::greater(), &CommandId::bits);
  const auto stands_for = [&](CommandId newer, CommandId older) {
    return newer == older ||
           (newer.queue() == older.queue() && queue(newer.queue())->is_in_order());
  };
  needed.erase(std::unique(needed.begin(), needed.end(), stands_for), needed.end());
  if (needed.empty()) return true;

  constexpr std::size_t most = 256;
  if (!heir || needed.size() > most || !queue(heir.queue())->inherit(heir.number(), needed))
    return false;
  for (const CommandId id : needed) {
    if (id.queue() != heir.queue()) queue(id.queue())->expect_indirect_wait(id.number(), heir);
  }
  return true;
}

CLLEAK_SIDE_PATH void Commands::note_waits(CommandId id, std::span<const WaitEntry> waits) {
  const bool may_be_aborted = all_.user_events.any_pending();
  for (const WaitEntry& wait : waits) {
    if (may_be_aborted) all_.dependents.add(wait.id, id);
    Queue* owner = queue(wait.id.queue());
    if (owner != nullptr && wait.id.queue() != id.queue())
      owner->expect_indirect_wait(wait.id.number(), id);
  }
  if (!may_be_aborted) return;
  all_.dependents.sweep(
      [&](CommandId waiter) { return !log_of(waiter)->has_streak(waiter.number()); });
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
CLLEAK_SIDE_PATH CommandId Commands::search_for_gate(CommandId id) {
  const auto is_gate = [&](CommandId other) {
    return other.is_user_event() && all_.user_events.is_pending(other);
  };
  std::vector<CommandId> nearest;
  log_of(id)->list_gates(id.number(), nearest);
  if (const auto gate = std::ranges::find_if(nearest, is_gate); gate != nearest.end()) return *gate;

  const std::lock_guard lock(searching_);
  const bool starts_afresh = ungated_.commands.empty();
  const Awaited command{id};
  const Dependencies steps = dependencies_of({&command, 1}, {}, ungated_);
  const auto gate =
      std::ranges::find_if(steps, is_gate, [](const Dependency& step) { return step.wait.id; });
  const bool waits = gate != steps.end();
  if (starts_afresh) most_ungated_ = 2 * ungated_.commands.size() + 1024;
  if (waits || ungated_.commands.size() > most_ungated_) ungated_ = {};
  return waits ? gate->wait.id : CommandId();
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
  spread(also, news);
}

// One queue is locked at a time, so wait lists in both directions cannot deadlock. The newest goes
// first, since on an in-order queue that settles the others.
void Commands::spread(Prerequisites& reached, News news) {
  while (!reached.empty()) {
    const Awaited next = reached.back();
    reached.pop_back();
    if (Queue* owner = queue(next.id.queue())) owner->learn(next, news, false, reached);
  }
}

CLLEAK_SIDE_PATH void Commands::memory_released(std::span<CommandId> users, std::uint64_t bytes,
                                                ledger::Amount* idle, bool is_destroyed) {
  auto memory = std::make_shared<ReleasedMemory>(bytes, all_.held_bytes, idle, is_destroyed);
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

CLLEAK_SIDE_PATH std::vector<CommandSpan> Commands::user_event_changed(
    const UserEvents::Change& change, bool has_failed) {
  for (const Index index : change.queues) {
    if (Queue* gated = queue(index)) gated->refresh();
  }
  if (!change.event || !has_failed) return {};
  // A user event is like a command on queue 0.
  std::vector<CommandSpan> failed = {{0, change.event.number(), change.event.number() + 1}};
  for (std::size_t next = 0; next < failed.size(); ++next) {
    for (const CommandId waiter : all_.dependents.take(failed[next]))
      queue(waiter.queue())->abort(waiter.number(), failed);
  }
  return failed;
}

}  // namespace clleak::layer
