#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <vector>

#include "common/options/options.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/commands/load/backlog_warnings.hpp"
#include "layer/commands/load/load_tracker.hpp"
#include "layer/commands/log/command_log.hpp"

namespace clleak::layer {

// What one queue adds to the sum of them all.
struct QueueFigures : LoadFigures {
  Work lead{};
  std::uint64_t thread = 0;  // whose lead it is; 0 if several threads enqueue
  bool thread_has_waited = false;
  Work provable{};  // by one question that may flush the queue
};

// What the queues of a process share, and their load taken together: a backlog can be spread so
// thinly, or over so many released queues, that no one of them shows it.
class AllQueues : public AllLogs {
 public:
  AllQueues(LedgerWriter& writer, MemoryMeter& meter, LiveWarnings& warnings,
            const Options& options);

  // Whether a queue's figures have moved enough to be worth the lock that `replace` takes.
  static bool differ_enough(const QueueFigures& before, const QueueFigures& now);
  // Returns `is_far_ahead` for the queue's thread.
  bool replace(const QueueFigures& before, const QueueFigures& now, const EnqueueSites& sites);

  // Whether the thread is so far ahead, on all its queues together, that the layer may ask even
  // about those with few commands.
  bool is_far_ahead(std::uint64_t thread);
  // Whether one question to each queue can prove a backlog. If so, the caller must ask them, and
  // then call `note_answers` with the sum of what they prove.
  bool claim_spread_question() {
    return question_is_due_.load(std::memory_order_relaxed) && !is_asking_.exchange(true);
  }
  void note_answers(Work unfinished);

  // A released queue is followed no longer. Returns true if the report may need its record.
  // Otherwise Header::released_queues gets its unwaited commands, and its share in any backlog.
  bool keep_or_sum_up(const ledger::QueueRecord& queue, ledger::Nanoseconds opened,
                      const EnqueueSites& sites);

  ledger::SampleRecord::Peaks take_peaks();

  MemoryMeter& memory;
  const ledger::BacklogRules rules;
  BacklogWarnings backlog_warnings;
  RecordPool<ledger::QueueRecord> queue_records{ledger};

  // The queues that the program has waited on since Commands::take_newly_waited. After a change to
  // what is in doubt, that counts for all of them.
  Locked<std::vector<Index>> newly_waited_queues() { return {listing_, newly_waited_queues_}; }
  std::atomic<bool> doubts_have_changed = false;
  // It rises whenever a wait reaches a queue that has been given up. See Queue::give_up.
  std::atomic<std::uint64_t> give_up_epoch = 1;

 private:
  struct Evidence {
    std::size_t queues = 0;
    ledger::SampleRecord::Peaks peaks{};
  };

  [[nodiscard]] bool is_far(const Work& lead) const;
  [[nodiscard]] bool is_spread_backlog(const Work& work) const;
  bool keep_as_evidence(const ledger::QueueRecord& queue);
  [[nodiscard]] bool had_share_in_backlog(const ledger::QueueRecord& queue,
                                          ledger::Nanoseconds opened) const;

  ShortLock listing_;
  std::vector<Index> newly_waited_queues_;
  Mutex mutex_;
  QueueFigures figures_;
  ThreadLeads leads_;
  std::atomic<bool> question_is_due_ = false;
  std::atomic<bool> is_asking_ = false;  // it stays set once the answers have proven a backlog
  LoadTracker tracker_;
  EnqueueSites released_sites_{ledger, site_records, 0};
  std::map<Index, Evidence> evidence_;  // by the stack that created the queues
};

}  // namespace clleak::layer
