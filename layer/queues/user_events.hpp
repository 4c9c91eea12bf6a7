#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "layer/ledger/record_pool.hpp"
#include "layer/queues/ticket.hpp"

namespace clleak::layer {

// The pending user events, and the commands that wait for them.
class UserEvents {
 public:
  explicit UserEvents(LedgerWriter& ledger) : ledger_(ledger), gates_(ledger) {}

  // Call it when a command is about to wait for the event. Those that nothing waits for cost no
  // memory.
  void expect(Ticket event, const void* handle, Index stack);
  // Call it before the driver sees the last release: Intel's CPU runtime then aborts the waiters.
  void released(Ticket event);
  [[nodiscard]] bool any_pending() const { return any_.load(std::memory_order_relaxed); }
  bool is_pending(Ticket event);
  // Returns its ticket if it was pending. By handle, since some drivers let a program set the
  // status of an event that it has released.
  Ticket settled(const void* handle);

  struct Waiter {
    Index queue = 0;
    Index stack = 0;
    std::uint64_t enqueued_before = 0;
    bool blocks_the_rest = false;
  };
  void add_waiter(Ticket event, const Waiter& waiter);
  void remove_waiter(Ticket event, Index queue);

 private:
  struct Pending {
    const void* handle;
    Index stack;
    bool released = false;
    std::map<Index, Index> gates{};  // by queue
  };
  using PendingEvents = std::map<std::uint64_t, Pending>;

  void forget(PendingEvents::iterator event);
  void count_abort(const ledger::GateRecord& gate, bool was_last);

  LedgerWriter& ledger_;
  RecordPool<ledger::GateRecord> gates_;
  std::mutex mutex_;
  PendingEvents pending_;
  std::atomic<bool> any_ = false;
  std::map<std::pair<Index, Index>, Index> aborted_;  // by the stacks of the event and the waiter
  std::map<const void*, Ticket> by_handle_;
};

}  // namespace clleak::layer
