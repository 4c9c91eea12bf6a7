#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "common/options/options.hpp"
#include "layer/commands/backlog_warnings.hpp"
#include "layer/commands/enqueue_sites.hpp"
#include "layer/commands/load_tracker.hpp"
#include "layer/commands/user_events.hpp"

namespace clleak::layer {

// What the queues of a process share, and their load taken together: a backlog can be spread so
// thinly, or over so many released queues, that no one of them shows it.
class AllQueues {
 public:
  AllQueues(LedgerWriter& writer, MemoryMeter& meter, LiveWarnings& warnings,
            const Options& options);

  // Whether a queue's figures have moved enough to be worth the lock that `replace` takes.
  static bool differ_enough(const LoadFigures& before, const LoadFigures& now);
  void replace(const LoadFigures& before, const LoadFigures& now, const EnqueueSites& sites);

  // A released queue has drained. Returns true if the report may need its record. Otherwise its
  // figures are added to Header::released_queues, if they had a share in a backlog.
  bool keep_or_sum_up(const ledger::QueueRecord& queue, ledger::Nanoseconds opened,
                      const EnqueueSites& sites);

  ledger::SampleRecord::Peaks take_peaks();

  LedgerWriter& ledger;
  MemoryMeter& memory;
  const ledger::BacklogRules rules;
  const bool has_users_limit;
  BacklogWarnings backlog_warnings;
  RecordPool<ledger::QueueRecord> queue_records{ledger};
  RecordPool<ledger::EnqueueSiteRecord> site_records{ledger};
  UserEvents user_events{ledger};
  std::atomic<std::uint64_t> held_bytes = 0;  // what two queues hold counts once

 private:
  struct Evidence {
    std::size_t queues = 0;
    ledger::SampleRecord::Peaks peaks{};
  };

  bool keep_as_evidence(const ledger::QueueRecord& queue);

  std::mutex mutex_;
  LoadFigures figures_;
  LoadTracker tracker_;
  EnqueueSites released_sites_{ledger, site_records, 0};
  std::map<Index, Evidence> evidence_;  // by the stack that created the queues
};

}  // namespace clleak::layer
