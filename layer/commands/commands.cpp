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

Dependencies Commands::dependencies_of(std::span<const Awaited> awaited, Dependencies list) {
  std::unordered_set<std::uint64_t> seen;
  std::map<Index, std::uint64_t> listed_before;
  const auto expand = [&](Awaited commands, std::size_t step) {
    Queue* owner = queue(commands.id.queue());
    if (owner == nullptr || !owner->may_wait_outside()) return;
    const std::size_t first_new = list.size();
    owner->list_dependencies(commands, listed_before[owner->index()], list);
    for (Dependency& added : std::span(list).subspan(first_new)) added.previous = step;
  };
  for (const Awaited& commands : awaited) expand(commands, Dependency::first_step);
  for (std::size_t step = 0; step < list.size(); ++step) {
    if (const CommandId next = list[step].wait.id; seen.insert(next.bits()).second)
      expand({next}, step);
  }
  return list;
}

bool Commands::waits_for_user_event(CommandId id) {
  if (!all_.user_events.any_pending()) return false;
  const Awaited command{id};
  return std::ranges::any_of(dependencies_of({&command, 1}), [&](const Dependency& step) {
    return step.wait.id.is_user_event() && all_.user_events.is_pending(step.wait.id);
  });
}

// A thread that finds its command waited for already must not return to the program while another
// is still carrying that news to other queues. The program may then reuse what they needed.
std::unique_lock<Mutex> Commands::lock_to_spread(Source source) {
  if (source != Source::program || !all_.are_linked) return {};
  return std::unique_lock(spreading_);
}

void Commands::learn(Prerequisite command, News news) {
  // A callback that was set before a fork may name a queue that this process does not have.
  if (command.id.queue() == 0 || command.id.queue() >= queue_count_) return;
  const auto lock = lock_to_spread(news.source);
  Prerequisites also;
  queue(command.id.queue())->learn(command, news, true, also);
  spread(also, news);
}

void Commands::learn_indirectly(CommandId id, News news) {
  const auto lock = lock_to_spread(news.source);
  Prerequisites commands = {{id}};
  spread(commands, news);
}

void Commands::program_waited_for_queue(Queue& queue, std::uint64_t position, Outcome outcome) {
  const auto lock = lock_to_spread(Source::program);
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
