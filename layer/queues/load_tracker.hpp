#pragma once

#include <cstdint>

#include "layer/history/memory_meter.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/queues/climb_tracker.hpp"

namespace clleak::layer {

// What ledger::Load sums up, at one moment.
struct Figures {
  std::uint64_t enqueued = 0;
  std::uint64_t rounds = 0;  // times that memory was released after an enqueue that needs it
  std::uint64_t waits = 0;
  std::uint64_t flushes = 0;
  std::uint64_t depth = 0;
  std::uint64_t held_bytes = 0;
  std::uint64_t lead = 0;
  std::uint64_t lead_bytes = 0;
  std::uint64_t own_bytes = 0;  // that the layer takes to follow the commands
};

// The user's bounds, or else the heuristic's thresholds.
struct Limits {
  std::uint64_t depth = ledger::backlog_depth;
  std::uint64_t held_bytes = ledger::backlog_bytes;

  [[nodiscard]] bool passed_by(const ledger::Load& load) const {
    return load.depth.peak() > depth || load.held_bytes.peak() > held_bytes;
  }
};

// Keeps one ledger::Load up to date. The caller provides the lock.
class LoadTracker {
 public:
  LoadTracker(ledger::Load& load, const Limits& limits, LedgerWriter& ledger, MemoryMeter& memory)
      : load_(load), limits_(limits), ledger_(ledger), memory_(memory) {}

  void update(const Figures& now);

  // The highest figures since the last call.
  ledger::SampleRecord::Peaks take_peaks();

 private:
  struct Start {
    ledger::Nanoseconds time = 0;
    std::uint64_t enqueued = 0;
    std::uint64_t finished = 0;
    std::uint64_t memory = 0;
  };

  void note_peak(const Figures& now);

  ledger::Load& load_;
  const Limits limits_;
  LedgerWriter& ledger_;
  MemoryMeter& memory_;
  ClimbTracker depth_{load_.depth, ledger::backlog_depth};
  ClimbTracker lead_{load_.lead, ledger::backlog_depth};
  ClimbTracker held_bytes_{load_.held_bytes, ledger::backlog_bytes};
  ClimbTracker lead_bytes_{load_.lead_bytes, ledger::backlog_bytes};
  std::uint64_t rounds_ = 0;
  ledger::SampleRecord::Peaks peaks_{};
  ledger::SampleRecord::Peaks worst_{};

  Start start_;             // of the present climb
  double worst_share_ = 0;  // of a limit
  double share_at_last_reading_ = 0;
  bool awaits_drain_ = false;
};

}  // namespace clleak::layer
