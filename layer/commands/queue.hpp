#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/kept_events.hpp"
#include "layer/commands/queue_load.hpp"

namespace clleak::layer {

// One command queue: its lock, and the life of its ledger record. The object outlives the queue,
// and serves the next one that gets the record. UnfinishedCommands and QueueLoad describe the
// methods that have their names.
class Queue {
 public:
  Queue(AllQueues& all, Index index);

  void open(Index stack, bool in_order);
  // The program has no way to the queue any more. Its commands are followed until they finish.
  void close();
  void set_in_order(bool in_order);
  bool is_in_order() { return counters::get(record_.in_order) != 0; }

  // The number that the next command will get.
  [[nodiscard]] std::uint64_t position() const { return position_.load(std::memory_order_relaxed); }
  bool is_in_flight(std::uint64_t number);
  std::uint64_t depth();
  // Its stack and kernel name, if it is in flight.
  std::pair<Index, Index> origin_of(std::uint64_t number);
  void list_prerequisites(std::uint64_t number, std::uint64_t& listed_before,
                          std::vector<CommandId>& list);

  // An empty id if there is no room. With no `plan` to fill, the command has its own callback.
  CommandId add(NewCommand command, CallbackPlan* plan = nullptr);
  void add_legacy_barrier(const NewCommand& barrier);
  void retire(std::uint64_t number, Outcome outcome, std::vector<CommandId>& also);
  void retire_before(std::uint64_t position, Outcome outcome, std::vector<CommandId>& also);
  void drop_dependents(std::unordered_set<std::uint64_t>& failed);

  void count_flush();
  void count_wait(std::uint64_t position, std::vector<CommandId>& also);
  void count_release(std::span<const CommandId> users, std::shared_ptr<ReleasedMemory> memory);
  // A status query found a command finished. `came` says whether its callback had come by then.
  void count_callback(bool came);

  KeptEvents& kept_events() { return kept_events_; }

  struct Reading {
    std::uint64_t identity;  // differs for each queue that has had the record
    Index stack;
    ledger::SampleRecord::Peaks peaks;
  };
  // The peaks since the last reading, even if the queue has gone since.
  Reading take_reading();

 private:
  [[nodiscard]] CallbackPlan plan_callback(const UnfinishedCommands::Command& command) const;
  void after_retiring();

  AllQueues& all_;
  const Index index_;
  ledger::QueueRecord& record_;

  ShortLock mutex_;
  enum class State { unused, open, draining } state_ = State::unused;
  ledger::Nanoseconds opened_ = 0;
  std::uint64_t first_ = 1;  // the first command of the queue that now has the record
  std::atomic<std::uint64_t> position_ = 1;  // a copy of commands_.next() that needs no lock
  std::uint64_t own_callbacks_before_ = 0;
  UnfinishedCommands commands_;
  std::optional<QueueLoad> load_;
  KeptEvents kept_events_;
};

}  // namespace clleak::layer
