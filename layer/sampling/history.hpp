#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/commands.hpp"
#include "layer/ledger/memory_meter.hpp"
#include "layer/ledger/record_pool.hpp"
#include "layer/objects/live_memory.hpp"
#include "layer/sampling/columns.hpp"
#include "layer/sampling/growth_warnings.hpp"

namespace clleak::layer {

// Samples the counts from the program's calls and the driver's callbacks: the layer has no thread.
//
// Two series share the table. One is evenly spaced in calls, so that a fast loop and a slow one get
// the same verdict; the other in time, for people to look at. Each drops every second sample when
// it is full.
class History {
 public:
  static constexpr std::size_t series_length = 128;

  History(LedgerWriter& ledger, MemoryMeter& memory, LiveMemory& live_memory, Commands& commands,
          LiveWarnings& warnings)
      : ledger_(ledger),
        memory_(memory),
        live_memory_(live_memory),
        commands_(commands),
        growth_warnings_(warnings) {
    samples_.reserve(ledger::SampleRecord::capacity);
    pool_.reserve(ledger::SampleRecord::capacity);
  }

  // Counts a call that creates or enqueues, and returns its number. It leaves errno as it was.
  std::uint64_t count_call() {
    const std::uint64_t call_number = ledger_.next_call_number();
    if ((call_number & (calls_apart_.load(std::memory_order_relaxed) - 1)) == 0) {
      sample_by_calls(call_number);
    } else {
      sample_if_due();
    }
    return call_number;
  }

  void sample_if_due() {
    if (ledger_.time() >= next_time_.load(std::memory_order_relaxed)) sample_by_time();
  }

  // It does not use malloc, since the exit hook that calls it may run in a signal handler.
  void sample_by_time();

 private:
  void sample_by_calls(std::uint64_t call_number);
  void add_to_series_by_calls(std::uint64_t call_number);
  void add_to_series_by_time();
  void take_sample(bool by_calls, std::uint64_t call_number);
  void sample_stacks(ledger::SampleRecord& sample);
  void sample_memory(ledger::SampleRecord& sample, Index index,
                     ledger::SampleRecord::Memory memory);
  void sample_queues(ledger::SampleRecord& sample);
  template <class Drops>
  void thin(Drops drops);
  std::size_t& count(bool by_calls) { return counts_[by_calls ? 1 : 0]; }
  [[nodiscard]] ledger::SampleRecord& at(Index index) const {
    return ledger_.at<ledger::SampleRecord>(index);
  }

  LedgerWriter& ledger_;
  MemoryMeter& memory_;
  LiveMemory& live_memory_;
  Commands& commands_;
  std::atomic<std::uint64_t> calls_apart_ = 1;
  std::atomic<std::uint32_t> next_time_ = 0;

  Mutex mutex_;
  std::uint32_t time_apart_ = ledger::time_units_per_second / 20;
  std::uint32_t last_touch_ = 0;
  std::uint64_t serial_ = 0;
  RecordPool<ledger::SampleRecord> pool_{ledger_};
  std::vector<Index> samples_;           // oldest first
  std::array<std::size_t, 2> counts_{};  // of each series
  Columns<ledger::site_columns> sites_{ledger_.header().site_column};
  Columns<ledger::memory_columns> memory_sites_{ledger_.header().memory_column};
  Columns<ledger::queue_columns> queues_{ledger_.header().queue_column};
  GrowthWarnings growth_warnings_;
};

}  // namespace clleak::layer
