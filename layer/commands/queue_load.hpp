#pragma once

#include <cstdint>

#include "layer/commands/unfinished_commands.hpp"
#include "layer/commands/unwaited.hpp"

namespace clleak::layer {

// Measures how far the program is ahead on one queue. It keeps the queue's ledger::Load and the sum
// of all queues up to date, and raises the live warnings. The caller provides the lock.
class QueueLoad {
 public:
  QueueLoad(AllQueues& all, ledger::QueueRecord& record, UnfinishedCommands& commands)
      : all_(all),
        record_(record),
        commands_(commands),
        unwaited_(commands.next()),
        tracker_(record.load, all.rules, all.ledger, all.memory) {}

  [[nodiscard]] const LoadFigures& figures() const { return figures_; }

  void count_enqueue(const UnfinishedCommands::Command& command, Index queue);
  void count_flush();
  // The program waited for the commands before `position`, or saw the last of them finish. Adds to
  // `also` the commands on other queues that it has thereby waited for.
  void count_wait(std::uint64_t position, std::vector<CommandId>& also);
  // The program has released memory that these commands, oldest first, have named. Returns whether
  // that changed any figure.
  bool count_release(std::span<const CommandId> users, std::shared_ptr<ReleasedMemory> memory);
  // The program has released the queue, so it can never wait for its commands.
  void close();

  // Call it after commands have been retired.
  void update();

  ledger::SampleRecord::Peaks take_peaks() { return tracker_.take_peaks(); }

 private:
  void warn_of_backlog(ledger::Measure measure);

  AllQueues& all_;
  ledger::QueueRecord& record_;
  UnfinishedCommands& commands_;
  Unwaited unwaited_;
  LoadFigures figures_;
  LoadFigures in_sum_;  // as `all_` last heard of them
  LoadTracker tracker_;
  std::uint64_t position_at_last_release_ = 0;
};

}  // namespace clleak::layer
