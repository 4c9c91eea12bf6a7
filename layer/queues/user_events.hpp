#pragma once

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

  void created(Ticket event, const void* handle, Index stack);
  void released(Ticket event);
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

  LedgerWriter& ledger_;
  RecordPool<ledger::GateRecord> gates_;
  std::mutex mutex_;
  PendingEvents pending_;
  std::map<const void*, Ticket> by_handle_;
};

}  // namespace clleak::layer
