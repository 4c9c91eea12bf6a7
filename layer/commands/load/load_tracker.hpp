#pragma once

#include <algorithm>
#include <cstdint>

#include "common/ledger/backlog_rule.hpp"
#include "layer/commands/load/burst_tracker.hpp"
#include "layer/commands/log/command.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/memory_meter.hpp"

namespace clleak::layer {

// What ledger::Load sums up, at one moment.
struct LoadFigures {
  std::uint64_t enqueued = 0;
  std::uint64_t rounds = 0;  // times that memory was released after an enqueue that needs it
  std::uint64_t waits = 0;
  std::uint64_t flushes = 0;
  std::uint64_t depth = 0;
  std::uint64_t held_bytes = 0;
  std::uint64_t unwaited = 0;
  std::uint64_t unwaited_bytes = 0;
  Work proven{};
  Work peak_lead{};
  std::uint64_t own_bytes = 0;  // that the layer takes to follow the commands
};

// Keeps one ledger::Load up to date. The caller provides the lock.
class LoadTracker {
 public:
  LoadTracker(ledger::Load& load, const ledger::BacklogRules& rules, LedgerWriter& ledger,
              MemoryMeter& memory)
      : load_(load), rules_(rules), ledger_(ledger), memory_(memory) {}

  void update(const LoadFigures& now);

  // The driver has just said that this much is unfinished.
  void note_answer(const Work& unfinished) {
    load_.peak_proven.raise_to(unfinished);
    peaks_.proven_depth = std::max(peaks_.proven_depth, unfinished.commands);
  }

  // The highest figures since the last call.
  ledger::SampleRecord::Peaks take_peaks();

 private:
  struct Start {
    ledger::Nanoseconds time = 0;
    std::uint64_t enqueued = 0;
    std::uint64_t finished = 0;
    std::uint64_t memory = 0;
  };

  void note_peak(const LoadFigures& now);

  ledger::Load& load_;
  const ledger::BacklogRules rules_;
  LedgerWriter& ledger_;
  MemoryMeter& memory_;
  BurstTracker depth_{load_.depth, ledger::backlog_depth};
  BurstTracker unwaited_{load_.unwaited, ledger::backlog_depth};
  BurstTracker held_bytes_{load_.held_bytes, ledger::backlog_bytes};
  BurstTracker unwaited_bytes_{load_.unwaited_bytes, ledger::backlog_bytes};
  LoadFigures last_;
  ledger::SampleRecord::Peaks peaks_{};
  ledger::SampleRecord::Peaks worst_{};

  Start start_;             // of the present burst
  double worst_share_ = 0;  // of a threshold
  double share_at_last_reading_ = 0;
  bool awaits_drain_ = false;
};

}  // namespace clleak::layer
