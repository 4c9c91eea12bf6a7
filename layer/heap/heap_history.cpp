#include "layer/heap/heap_history.hpp"

#include <algorithm>

namespace clleak::layer {
namespace {

using ledger::HeapReadingRecord;

constexpr std::size_t most_timed_readings = 128;
static_assert(most_timed_readings + HeapReadingRecord::columns < HeapReadingRecord::capacity);
// A program's set-up has hundreds of queries, which must not outweigh its work.
constexpr std::uint64_t many_in_a_row = 256;

}  // namespace

HeapHistory::HeapHistory(LedgerWriter& ledger) : ledger_(ledger) {
  pool_.reserve(HeapReadingRecord::capacity);
  by_calls_.reserve(HeapReadingRecord::columns);
  by_time_.reserve(most_timed_readings);
}

std::uint64_t HeapHistory::count(Call call) {
  constexpr std::uint64_t calls_for_a_tick = 32;
  if (call == Call::uncounted) return 0;
  if (call == Call::other) {
    const std::uint64_t in_a_row = ++other_calls_in_a_row_;
    if (in_a_row < many_in_a_row || in_a_row % calls_for_a_tick != 0) return 0;
  } else {
    other_calls_in_a_row_.store(0, std::memory_order_relaxed);
  }
  const std::uint64_t tick = ++ticks_;
  return is_due_at(tick) ? tick : 0;
}

bool HeapHistory::has_just_created_or_enqueued() const {
  return other_calls_in_a_row_.load(std::memory_order_relaxed) < many_in_a_row / 4;
}

HeapReadingRecord HeapHistory::begin_reading(std::uint64_t tick) {
  HeapReadingRecord reading{};
  reading.column = HeapReadingRecord::no_column;
  if (tick != 0) {
    for (reading.column = 0; used_columns_[reading.column];) ++reading.column;
  }
  reading.serial = ++serial_;
  reading.time = ledger_.now();
  reading.ticks = tick != 0 ? tick : ticks();
  return reading;
}

void HeapHistory::thin(std::vector<Index>& series, auto drops) {
  std::erase_if(series, [&](Index index) {
    if (!drops(index)) return false;
    if (at(index).column != HeapReadingRecord::no_column) used_columns_.reset(at(index).column);
    pool_.give_back(index);
    return true;
  });
}

void HeapHistory::add(const HeapReadingRecord& reading) {
  // Readings by time take at most a hundredth of it.
  constexpr std::uint64_t unit = nanoseconds_per_second / ledger::time_units_per_second;
  constexpr std::uint64_t least_pause = ledger::time_units_per_second / 20;
  const std::uint64_t pause = std::max(least_pause, (ledger_.now() - reading.time) * 100 / unit);
  next_time_ = ledger_.time() + static_cast<std::uint32_t>(pause);

  const Index index = pool_.take();
  if (index == 0) return ledger_.count_loss(ledger::Loss::samples);
  LedgerWriter::publish(at(index), reading);
  if (reading.column != HeapReadingRecord::no_column) {
    by_calls_.push_back(index);
    used_columns_.set(reading.column);
    while (used_columns_.all()) {
      ticks_apart_ = ticks_apart_ * 2;
      thin(by_calls_, [&](Index old) { return !is_due_at(at(old).ticks); });
    }
    return;
  }
  // The newest is there for live views, and stays only until the next unless it is far enough on.
  if (by_time_.size() >= 2 &&
      at(by_time_.back()).time < at(by_time_.end()[-2]).time + time_apart_) {
    pool_.give_back(by_time_.back());
    by_time_.pop_back();
  }
  by_time_.push_back(index);
  if (by_time_.size() < most_timed_readings) return;
  time_apart_ = reading.time / (most_timed_readings / 2);
  bool drop = false;
  thin(by_time_, [&](Index old) { return (drop = !drop) && old != index; });
}

}  // namespace clleak::layer
