#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "layer/commands/queue.hpp"

namespace clleak::layer {

// The commands in flight on all queues. Retiring is idempotent, so callbacks, waits and status
// queries may each report the same command, in any order.
class Commands {
 public:
  Commands(LedgerWriter& ledger, MemoryMeter& memory, LiveWarnings& warnings,
           const Options& options);

  AllQueues& all() { return all_; }

  // 0 if there is no room.
  Index open_queue(Index stack, bool in_order);
  void close_queue(Index index);
  // Null for 0.
  Queue* queue(Index index);
  // Every index below it has a Queue, apart from 0.
  [[nodiscard]] Index queue_count() const { return queue_count_; }
  bool is_in_flight(CommandId id);
  // Whether it waits for a pending user event, directly or not.
  bool waits_for_user_event(CommandId id);

  // Also retires what it waited for, on any queue.
  void retire(CommandId id, Outcome outcome);
  // As retire, when it is the program that waited or looked.
  void program_waited_for(CommandId id, Outcome outcome);
  void program_waited_for_queue(Index index, std::uint64_t position, Outcome outcome);

  // Some drivers never call back for the commands that a failed user event aborts.
  void user_event_failed(CommandId event);

  // The program has released memory that `users` have named. It is added to `idle`, if that is not
  // null, once none of them needs it.
  void memory_released(std::vector<CommandId> users, std::uint64_t bytes, ledger::Amount* idle);

 private:
  void hold_for(std::vector<CommandId> users, std::uint64_t bytes, ledger::Amount* idle);
  void retire_all(std::vector<CommandId>& ids, Outcome outcome);

  void count_wait(Index index, std::uint64_t position);

  AllQueues all_;
  std::mutex opening_;
  // By record index. Reserved in full, so that `queue` needs no lock.
  std::vector<std::unique_ptr<Queue>> queues_;
  std::atomic<Index> queue_count_ = 0;
};

}  // namespace clleak::layer
