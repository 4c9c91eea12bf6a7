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
  Index open_queue(Index stack, bool in_order, Asking asking = Asking::may_flush);
  void close_queue(Index index);
  // Null for 0.
  Queue* queue(Index index) { return queues_[index]; }
  // Every index below it has a Queue, apart from 0.
  [[nodiscard]] Index queue_count() const { return queue_count_; }
  // These need a command that has been added.
  Locked<CommandLog> log_of(CommandId id) { return queue(id.queue())->log(); }
  // Once a log has lost track, that is Waited::perhaps for each command that was unwaited then,
  // until the program waits on its own queue for it and for all before it.
  Waited waited(CommandId id) { return queue(id.queue())->waited(id.number()); }
  // Whether it waits for a pending user event, directly or not. The first is quick, and may say yes
  // when the second would not.
  bool may_wait_for_user_event(CommandId id) {
    return queue(id.queue())->may_wait_outside() && all_.user_events.any_pending();
  }
  bool waits_for_user_event(CommandId id);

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
  // failed one aborts, so those end here. Returns them, as the bits of their ids.
  std::unordered_set<std::uint64_t> user_event_changed(const UserEvents::Change& change,
                                                       bool has_failed);

  // The program has released memory that `users` have named. It is added to `idle`, if that is not
  // null, once none of them needs it. It sorts `users`.
  void memory_released(std::span<CommandId> users, std::uint64_t bytes, ledger::Amount* idle);

 private:
  struct ClosedQueue {
    Index index;
    std::uint64_t identity;
  };

  AllQueues all_;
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
