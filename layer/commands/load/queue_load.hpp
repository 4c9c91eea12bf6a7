#pragma once

#include <cstdint>

#include "layer/commands/load/all_queues.hpp"

namespace clleak::layer {

// Measures how far the program is ahead on one queue. It keeps the queue's ledger::Load and the sum
// of all queues up to date, and raises the live warnings. The caller provides the lock.
class QueueLoad {
 public:
  QueueLoad(AllQueues& all, ledger::QueueRecord& record, CommandLog& log)
      : all_(all),
        record_(record),
        log_(log),
        tracker_(record.load, all.rules, all.ledger, all.memory),
        is_part_of_spread_(all.is_far_ahead(0)) {}

  // All the commands that the queue has had, and all the memory that was released behind them.
  [[nodiscard]] Work progress() const { return {record_.load.enqueued, released_bytes_}; }
  // Whether commands have come since the last update.
  [[nodiscard]] bool is_behind() const { return figures_.enqueued != record_.load.enqueued; }

  // Whether, at the last update, the program was so far ahead that the layer may ask the driver.
  [[nodiscard]] bool is_far_ahead() const { return is_far_ahead_here_ || is_part_of_spread_; }
  // The same, after a fresh look at the other queues.
  bool is_still_far_ahead();
  // How many more commands may come before the next update.
  [[nodiscard]] std::uint64_t slack() const;

  void count_flush();
  void count_wait(std::uint64_t thread);
  // Whether a release now would be the first since an enqueue.
  [[nodiscard]] bool starts_round() const { return record_.load.enqueued != enqueued_at_release_; }
  void count_release(std::uint64_t bytes, bool asking_may_flush);
  // The driver has just said that this much is unfinished.
  void note_answer(const Work& unfinished);
  // The queue is given up with commands unwaited, so the program stays that far ahead for good.
  void leave_lead_behind() { in_sum_.lead = {}; }

  // Call it before and after any figure falls. In between they only rise, so a few can be missed.
  void update(const Work& proven, const Work& provable);
  void warn_of_backlog(const Work& proven);

  ledger::SampleRecord::Peaks take_peaks() { return tracker_.take_peaks(); }

 private:
  AllQueues& all_;
  ledger::QueueRecord& record_;
  CommandLog& log_;
  QueueFigures figures_;
  QueueFigures in_sum_;  // as `all_` last heard of them
  LoadTracker tracker_;
  std::uint64_t enqueued_at_release_ = 0;
  std::uint64_t released_bytes_ = 0;
  // Released since the last flush or wait, since a wait flushes too.
  std::uint64_t unflushed_bytes_ = 0;
  bool is_far_ahead_here_ = false;
  bool is_part_of_spread_;
};

}  // namespace clleak::layer
