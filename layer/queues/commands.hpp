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
  Commands(LedgerWriter& ledger, MemoryMeter& memory, Alerts& alerts, const Options& options);

  AllQueues& all() { return all_; }

  // 0 if there is no room.
  Index open_queue(Index stack, bool in_order);
  void close_queue(Index index);
  // Null for 0.
  Queue* queue(Index index);
  // Every index below it has a Queue, apart from 0.
  [[nodiscard]] Index queue_count() const { return queue_count_; }
  bool is_in_flight(Ticket ticket);
  // Whether it waits for a pending user event, directly or not.
  bool is_gated(Ticket ticket);

  // Follows wait lists, across queues too.
  void settle(Ticket ticket, Proof proof);
  // As settle, when it is the program that waited or looked.
  void program_saw(Ticket ticket, Proof proof);
  void program_waited_for_queue(Index index, std::uint64_t position, Proof proof);

  // Some drivers never call back for the commands that a failed user event aborts.
  void user_event_failed(Ticket event);

  // The program has let go of memory that `users` have named. It is added to `idle`, if that is not
  // null, once none of them needs it.
  void memory_released(std::vector<Ticket> users, std::uint64_t bytes, ledger::Amount* idle);

 private:
  void settle_all(std::vector<Ticket>& tickets, Proof proof);

  void see(Index index, std::uint64_t position);

  AllQueues all_;
  std::mutex opening_;
  // By record index. Reserved in full, so that `queue` needs no lock.
  std::vector<std::unique_ptr<Queue>> queues_;
  std::atomic<Index> queue_count_ = 0;
};

}  // namespace clleak::layer
