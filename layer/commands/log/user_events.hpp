#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/log/command.hpp"
#include "layer/ledger/record_pool.hpp"

namespace clleak::layer {

// The pending user events, and the commands that wait for them.
class UserEvents {
 public:
  explicit UserEvents(LedgerWriter& ledger) : ledger_(ledger), wait_records_(ledger) {}

  struct Change {
    CommandId event;            // if it was pending
    std::vector<Index> queues;  // that had commands waiting for it
  };

  // Call it when a command is about to wait for the event. Other events cost no memory.
  void expect(CommandId event, const void* handle, Index stack);
  // Call it before the driver sees the last release: Intel's CPU runtime then aborts the waiters.
  Change released(CommandId event) { return change(event, false); }
  [[nodiscard]] bool any_pending() const { return any_.load(std::memory_order_acquire); }
  bool is_pending(CommandId event) { return creation_of(event).has_value(); }
  // Its stack, if it is pending.
  std::optional<Index> creation_of(CommandId event);
  // Whether it is pending and not released, so that its waiters cannot have ended.
  bool holds_up(CommandId event);
  Change status_set(CommandId event) { return change(event, true); }
  // Some drivers let a program set the status of an event that it has released. Ask only for a
  // handle that has no record, since a newer event may have the address.
  CommandId released_event_at(const void* handle);

  struct Waiter {
    Index queue = 0;
    std::uint64_t number = 0;  // 0 while its blocking enqueue has not returned
    std::uint64_t enqueued_before = 0;
    bool blocks_the_rest = false;
  };
  void add_waiter(const WaitEntry& wait, const Waiter& waiter);
  void remove_waiter(const WaitEntry& wait, Index queue);

  // Adds the nearest few events that hold up a command through the queue's order. The command
  // follows all before the position `follows`.
  void list_gates(Index queue, std::uint64_t number, std::uint64_t follows,
                  std::vector<CommandId>& events);
  // The stack of the queue's first command to wait for the event, or 0.
  Index first_waiter(Index queue, CommandId event);
  // Whether the event is pending, and a new command on the queue is not behind it anyway.
  bool is_news_to(Index queue, CommandId event);

 private:
  // The commands of one queue that wait for one event.
  struct Waiters {
    Index record;
    std::uint64_t first;  // its number
  };
  struct Pending {
    const void* handle;
    Index stack;
    bool released = false;
    std::map<Index, Waiters> waits{};  // by queue
  };
  using PendingEvents = std::map<std::uint64_t, Pending>;

  Change change(CommandId event, bool is_set);
  [[nodiscard]] ledger::UserEventWaitRecord& record_of(const Waiters& waiters) const {
    return ledger_.at<ledger::UserEventWaitRecord>(waiters.record);
  }
  void give_back(std::uint64_t event, Index queue, const Waiters& waiters);
  void forget(PendingEvents::iterator event);
  void count_abort(const ledger::UserEventWaitRecord& wait, bool was_last);

  LedgerWriter& ledger_;
  RecordPool<ledger::UserEventWaitRecord> wait_records_;
  Mutex mutex_;
  PendingEvents pending_;
  std::atomic<bool> any_ = false;
  std::map<std::pair<Index, Index>, Index> aborted_;  // by the stacks of the event and the waiter
  std::map<const void*, CommandId> by_handle_;
  // Whether each blocks the rest of its queue, by the queue, the first waiter and the event.
  std::map<std::tuple<Index, std::uint64_t, std::uint64_t>, bool> gates_;
};

}  // namespace clleak::layer
