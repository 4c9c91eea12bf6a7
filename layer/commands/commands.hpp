#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/queue.hpp"

namespace clleak::layer {

// The commands on all queues. Learning is idempotent, so callbacks, waits and status queries may
// each report the same command, in any order.
class Commands {
 public:
  Commands(LedgerWriter& ledger, MemoryMeter& memory, LiveWarnings& warnings,
           const Options& options);

  AllQueues& all() { return all_; }

  // 0 if there is no room.
  Index open_queue(Index stack, bool in_order, QueueHabits habits = {});
  void close_queue(Index index);
  // Null for 0.
  Queue* queue(Index index) { return queues_[index]; }
  // Every index below it has a Queue, apart from 0.
  [[nodiscard]] Index queue_count() const { return queue_count_; }
  // An empty id if there is no room.
  CommandId add(Queue& queue, NewCommand& command) {
    const CommandId id = queue.add(command);
    if (!command.waits.empty() && id) note_waits(id, command.waits);
    return id;
  }
  // These need a command that has been added.
  Locked<CommandLog> log_of(CommandId id) { return queue(id.queue())->log(); }
  // Once a log has lost track, that is Waited::perhaps for each command that was unwaited then,
  // until the program waits on its own queue for it and for all before it.
  Waited waited(CommandId id) { return queue(id.queue())->waited(id.number()); }
  // A pending user event that it waits for, directly or not. It is empty if there is none.
  CommandId gate_of(CommandId id) {
    const bool may_have_one =
        queue(id.queue())->may_wait_outside() && all_.user_events.any_pending();
    return may_have_one ? search_for_gate(id) : CommandId();
  }
  bool waits_for_user_event(CommandId id) { return static_cast<bool>(gate_of(id)); }
  // Visits spans that have all the commands for which `waited` has changed since the last call.
  // Only one thread may be in it at a time.
  void take_newly_waited(auto visit) {
    all_.newly_waited_queues()->swap(taken_queues_);
    for (const Index index : taken_queues_) visit(queue(index)->take_newly_waited());
    taken_queues_.clear();
    if (!all_.doubts_have_changed.exchange(false)) return;
    for (Index index = 1; index < queue_count_; ++index)
      visit({index, 0, queue(index)->position()});
  }

  // Where a search has been, and need not go again.
  struct Searched {
    std::unordered_set<std::uint64_t> commands;
    std::map<Index, std::uint64_t> before;  // by queue: all its commands before that number
  };
  // Follows wait lists from the awaited commands, and from the steps that `list` starts with, on
  // through all queues. It stops at commands that the program has waited for.
  Dependencies dependencies_of(std::span<const Awaited> awaited, Dependencies list,
                               Searched& searched);

  // The news also holds for what the commands waited for, on any queue. Unless the program has
  // named them, it counts as a wait only if it is news.
  void learn(Awaited commands, News news, bool are_named = true);

  // A user event has been set or released. Some drivers never call back for the commands that a
  // failed one aborts, so those end here. Returns them.
  std::vector<CommandSpan> user_event_changed(const UserEvents::Change& change, bool has_failed);

  // The program has released memory that `users` have named. It is added to `idle`, if that is not
  // null, once none of them needs it. It sorts `users`.
  void memory_released(std::span<CommandId> users, std::uint64_t bytes, ledger::Amount* idle,
                       bool is_destroyed = false);

 private:
  struct ClosedQueue {
    Index index;
    std::uint64_t identity;
  };

  void note_waits(CommandId id, std::span<const WaitEntry> waits);
  CommandId search_for_gate(CommandId id);
  bool give_up(const ClosedQueue& closed);
  bool hand_over(const Queue::Bequest& bequest);
  void spread(Prerequisites& reached, News news);

  AllQueues all_;
  std::vector<Index> taken_queues_;  // only so that its room is kept
  Mutex mutex_;
  Mutex spreading_;
  Mutex searching_;
  Searched ungated_;  // no user event holds these up, and none ever will
  std::size_t most_ungated_ = 0;
  std::vector<std::unique_ptr<Queue>> owned_queues_;
  std::deque<ClosedQueue> closed_queues_;  // that had unwaited commands, oldest first
  std::atomic<Index> queue_count_ = 1;
  // By record index. Fixed, so `queue` needs no lock, and not zeroed, so unused pages cost nothing.
  std::array<Queue*, ledger::QueueRecord::capacity> queues_;
};

}  // namespace clleak::layer
