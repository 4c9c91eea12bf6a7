#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "clleak/shared/options.hpp"
#include "layer/queues/backlog_alerts.hpp"
#include "layer/queues/load_tracker.hpp"
#include "layer/queues/sites.hpp"
#include "layer/queues/user_events.hpp"

namespace clleak::layer {

// What the queues of a process share, and their load taken together: a backlog can be spread so
// thinly, or over so many released queues, that no one of them shows it.
class AllQueues {
 public:
  AllQueues(LedgerWriter& writer, MemoryMeter& meter, Alerts& alerts, const Options& options);

  // Whether a queue's figures have moved enough to be worth the lock that `replace` takes.
  static bool is_news(const Figures& before, const Figures& now);
  void replace(const Figures& before, const Figures& now, const Sites& sites);

  // A released queue has drained. Returns whether its record must stay, as evidence.
  bool depart(const ledger::QueueRecord& queue, ledger::Nanoseconds opened, const Sites& sites);

  ledger::SampleRecord::Peaks take_peaks();

  LedgerWriter& ledger;
  MemoryMeter& memory;
  const Limits limits;
  const bool has_users_limit;
  BacklogAlerts backlog_alerts;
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
  Figures figures_;
  LoadTracker tracker_;
  Sites departed_sites_{ledger, site_records, 0};
  std::map<Index, Evidence> evidence_;  // by the stack that created the queues
};

}  // namespace clleak::layer
