#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "layer/queues/queue.hpp"

namespace clleak::layer {

// The commands in flight on all queues. Settling is idempotent, so callbacks, waits and status
// queries may each report the same command, in any order.
class Commands {
 public:
  explicit Commands(LedgerWriter& ledger);

  // 0 if there is no room.
  Index open_queue(Index stack, bool in_order);
  void close_queue(Index index);
  // Null for 0.
  Queue* queue(Index index);

  // Follows wait lists, across queues too.
  void settle(Ticket ticket, Proof proof);
  // As settle, when it is the program that waited or looked.
  void program_saw(Ticket ticket, Proof proof);
  void program_waited_for_queue(Index index, std::uint64_t position, Proof proof);

  // Some drivers never call back for the commands that a failed user event aborts.
  void user_event_failed(Ticket event);

 private:
  void settle_all(std::vector<Ticket>& tickets, Proof proof);

  QueueTables tables_;
  std::mutex opening_;
  // By record index. Reserved in full, so that `queue` needs no lock.
  std::vector<std::unique_ptr<Queue>> queues_;
  std::atomic<Index> queue_count_ = 0;
};

}  // namespace clleak::layer
