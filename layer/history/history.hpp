#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "layer/history/columns.hpp"
#include "layer/history/growth_alerts.hpp"
#include "layer/history/memory_meter.hpp"
#include "layer/ledger/record_pool.hpp"
#include "layer/queues/commands.hpp"

namespace clleak::layer {

// Samples the counts as the program runs, from its calls and the driver's callbacks: the layer has
// no thread.
//
// Two series share the table. One is evenly spaced in ticks, so that a fast loop and a slow one get
// the same verdict; the other in time, for people to look at. Each drops every second sample when
// it is full.
class History {
 public:
  static constexpr std::size_t series_length = 128;

  History(LedgerWriter& ledger, MemoryMeter& memory, Commands& commands, Alerts& alerts)
      : ledger_(ledger), memory_(memory), commands_(commands), growth_alerts_(alerts) {}

  // Counts a call that creates or enqueues, and returns its tick.
  std::uint64_t tick() {
    const std::uint64_t tick = ledger_.next_tick();
    if ((tick & (ticks_apart_.load(std::memory_order_relaxed) - 1)) == 0) {
      sample_by_count(tick);
    } else {
      sample_if_due();
    }
    return tick;
  }

  void sample_if_due() {
    if (ledger_.time() >= next_time_.load(std::memory_order_relaxed)) sample_by_time();
  }

  void sample_by_time();

 private:
  void sample_by_count(std::uint64_t tick);
  void take_sample(bool by_count, std::uint64_t tick);
  void sample_stacks(ledger::SampleRecord& sample);
  void sample_queues(ledger::SampleRecord& sample);
  template <class Drops>
  void thin(Drops drops);
  [[nodiscard]] std::size_t count(bool by_count) const;
  [[nodiscard]] ledger::SampleRecord& at(Index index) const {
    return ledger_.at<ledger::SampleRecord>(index);
  }

  LedgerWriter& ledger_;
  MemoryMeter& memory_;
  Commands& commands_;
  std::atomic<std::uint64_t> ticks_apart_ = 1;
  std::atomic<std::uint32_t> next_time_ = 0;

  std::mutex mutex_;
  std::uint32_t time_apart_ = ledger::time_units_per_second / 20;
  std::uint32_t last_touch_ = 0;
  std::uint64_t serial_ = 0;
  RecordPool<ledger::SampleRecord> pool_{ledger_};
  std::vector<Index> samples_;  // oldest first
  Columns<ledger::site_columns> sites_{ledger_.header().site_column};
  Columns<ledger::queue_columns> queues_{ledger_.header().queue_column};
  GrowthAlerts growth_alerts_;
};

}  // namespace clleak::layer
