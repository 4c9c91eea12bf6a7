#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/command.hpp"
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

  // Call it when a command is about to wait for the event. Those that nothing waits for cost no
  // memory.
  void expect(CommandId event, const void* handle, Index stack);
  // Call it before the driver sees the last release: Intel's CPU runtime then aborts the waiters.
  Change released(CommandId event);
  [[nodiscard]] bool any_pending() const { return any_.load(std::memory_order_relaxed); }
  bool is_pending(CommandId event);
  // Whether it is pending and not released, so that its waiters cannot have ended.
  bool holds_up(CommandId event);
  Change status_set(CommandId event);
  // Some drivers let a program set the status of an event that it has released. Ask only for a
  // handle that has no record, since a newer event may have the address.
  CommandId released_event_at(const void* handle);

  struct Waiter {
    Index queue = 0;
    Index stack = 0;
    std::uint64_t enqueued_before = 0;
    bool blocks_the_rest = false;
  };
  void add_waiter(CommandId event, const Waiter& waiter);
  void remove_waiter(CommandId event, Index queue);

 private:
  struct Pending {
    const void* handle;
    Index stack;
    bool released = false;
    std::map<Index, Index> waits{};  // by queue
  };
  using PendingEvents = std::map<std::uint64_t, Pending>;

  static Change change_of(PendingEvents::iterator event);
  void forget(PendingEvents::iterator event);
  void count_abort(const ledger::UserEventWaitRecord& wait, bool was_last);

  LedgerWriter& ledger_;
  RecordPool<ledger::UserEventWaitRecord> wait_records_;
  Mutex mutex_;
  PendingEvents pending_;
  std::atomic<bool> any_ = false;
  std::map<std::pair<Index, Index>, Index> aborted_;  // by the stacks of the event and the waiter
  std::map<const void*, CommandId> by_handle_;
};

}  // namespace clleak::layer
