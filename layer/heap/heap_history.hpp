#pragma once

#include <atomic>
#include <bitset>
#include <cstdint>
#include <vector>

#include "common/ledger/heap_records.hpp"
#include "layer/ledger/record_pool.hpp"

namespace clleak::layer {

// When to read the heap, and which readings to keep.
//
// As in History, one series is spaced in calls and one in time. But a loop of mere queries can make
// a driver grow too, so these calls are counted in *ticks*: each create or enqueue is one, and so
// are some of the other calls once there have been many in a row.
class HeapHistory {
 public:
  enum class Call : std::uint8_t {
    creates_or_enqueues,
    other,
    uncounted,  // the number of polls depends on the machine, and releases end a run's work
  };

  explicit HeapHistory(LedgerWriter& ledger);

  // These four take no lock. The first returns the tick, if a reading is due at that one.
  std::uint64_t count(Call call);
  [[nodiscard]] bool is_due_by_time() const { return ledger_.time() >= next_time_; }
  [[nodiscard]] std::uint64_t ticks() const { return ticks_.load(std::memory_order_relaxed); }

  [[nodiscard]] bool has_just_created_or_enqueued() const;

  // The caller provides the lock for the rest. None of them uses malloc.
  [[nodiscard]] bool is_due_at(std::uint64_t tick) const { return tick % ticks_apart_ == 0; }
  // With a tick of 0, the reading is one of those that are spaced in time.
  ledger::HeapReadingRecord begin_reading(std::uint64_t tick);
  void add(const ledger::HeapReadingRecord& reading);

 private:
  [[nodiscard]] ledger::HeapReadingRecord& at(Index index) const {
    return ledger_.at<ledger::HeapReadingRecord>(index);
  }
  void thin(std::vector<Index>& series, auto drops);

  LedgerWriter& ledger_;
  std::atomic<std::uint64_t> ticks_ = 0;
  std::atomic<std::uint64_t> other_calls_in_a_row_ = 0;
  std::atomic<std::uint64_t> ticks_apart_ = 1;
  std::atomic<std::uint32_t> next_time_ = 0;
  ledger::Nanoseconds time_apart_ = 0;
  std::uint64_t serial_ = 0;
  RecordPool<ledger::HeapReadingRecord> pool_{ledger_};
  std::vector<Index> by_calls_;  // both oldest first
  std::vector<Index> by_time_;
  std::bitset<ledger::HeapReadingRecord::columns> used_columns_;
};

}  // namespace clleak::layer
