#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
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
  bool is_open(CommandId id);
  bool may_be_unfinished(CommandId id);
  bool is_unwaited(CommandId id) {
    Queue* owner = queue(id.queue());
    return owner != nullptr && owner->is_unwaited(id.number());
  }
  // If so, `is_unwaited` may be wrong either way.
  [[nodiscard]] bool may_have_missed_waits() const { return all_.has_outlined; }
  // Follows wait lists from the awaited commands, and from the steps that `list` starts with, on
  // through all queues. It stops at commands that the program has waited for.
  Dependencies dependencies_of(std::span<const Awaited> awaited, Dependencies list = {});
  // Whether it waits for a pending user event, directly or not.
  bool waits_for_user_event(CommandId id);

  // The news also holds for what the command waited for, on any queue.
  void learn(Prerequisite command, News news);
  // Likewise, but it counts as a wait only if it is news.
  void learn_indirectly(CommandId id, News news);
  void program_waited_for(CommandId id, Outcome outcome) {
    learn({id}, {outcome, Source::program});
  }
  void program_waited_for_queue(Queue& queue, std::uint64_t position, Outcome outcome);

  // A user event has been set or released. Some drivers never call back for the commands that a
  // failed one aborts.
  void user_event_changed(const UserEvents::Change& change, bool has_failed);

  // The program has released memory that `users` have named. It is added to `idle`, if that is not
  // null, once none of them needs it. It sorts `users`.
  void memory_released(std::span<CommandId> users, std::uint64_t bytes, ledger::Amount* idle);

 private:
  struct ClosedQueue {
    Index index;
    std::uint64_t identity;
  };

  std::unique_lock<Mutex> lock_to_spread(Source source);
  void spread(Prerequisites& commands, News news);

  AllQueues all_;
  Mutex mutex_;
  Mutex spreading_;
  std::vector<std::unique_ptr<Queue>> owned_queues_;
  std::deque<ClosedQueue> closed_queues_;  // that had unwaited commands, oldest first
  std::atomic<Index> queue_count_ = 1;
  // By record index. Fixed, so that `queue` needs no lock. It is not zeroed, so the unused part
  // takes no memory.
  std::array<Queue*, ledger::QueueRecord::capacity> queues_;
};

}  // namespace clleak::layer
