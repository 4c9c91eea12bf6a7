// The writing side of the ledger: a file that grows by mapped chunks.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "common/ledger/layout.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/fences.hpp"
#include "common/platform/files.hpp"
#include "common/platform/growing_file.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/ledger/counters.hpp"

namespace clleak::layer {

using ledger::Index;

class LedgerWriter {
 public:
  // Creates this process's ledger in `folder`. Throws std::system_error.
  explicit LedgerWriter(const std::string& folder);
  ~LedgerWriter();

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] ledger::Header& header() const { return *header_; }

  // Writes what the file has, for when that can no longer be opened. It does not use malloc.
  void copy_to(int fd) const;

  template <class Record>
  [[nodiscard]] Record& at(Index index) const {
    constexpr Index per_chunk = ledger::records_per_chunk<Record>;
    void* chunk = chunks_[static_cast<std::size_t>(Record::table)][index / per_chunk];
    return static_cast<Record*>(chunk)[index % per_chunk];
  }

  // The first of `count` new zeroed records, or 0 if the table or the disk is full.
  template <class Record>
  Index append(Index count = 1) {
    const Index first =
        append(Record::table, count, ledger::records_per_chunk<Record>, Record::capacity);
    if (first != 0) used_bytes_ += count * sizeof(Record);
    return first;
  }

  // Starts an empty free list, linked through `next`, with a few new records. The first to be taken
  // lie in the middle, and so share no cache line with records that other threads are busy with.
  // Returns its head, or 0 if there is no room.
  template <class Record>
  Index append_free_list() {
    const Index first = append<Record>(4);
    if (first == 0) return append<Record>();
    at<Record>(first + 1).next = first + 2;
    at<Record>(first + 2).next = first;
    at<Record>(first).next = first + 3;
    return first + 1;
  }

  template <class Record>
  [[nodiscard]] Index size() const {
    return std::atomic_ref(header_->record_count[static_cast<std::size_t>(Record::table)]).load();
  }

  [[nodiscard]] std::uint64_t used_bytes() const { return used_bytes_; }

  // Counts a call that creates or enqueues.
  std::uint64_t next_call_number() { return counters::add(header_->calls); }
  [[nodiscard]] ledger::Nanoseconds now() const;
  // Cheaper than `now`, and in ledger::time_units_per_second.
  [[nodiscard]] std::uint32_t time() const {
    const std::int64_t now = monotonic_nanoseconds(Clock::coarse);
    return now < next_tick_.load(std::memory_order_acquire) ? recent_time() : tick(now);
  }
  // What `time` gave last. Each counted call reads that, so this is fresh enough for a new object.
  [[nodiscard]] std::uint32_t recent_time() const {
    return recent_time_.load(std::memory_order_relaxed);
  }
  void count_loss(ledger::Loss loss) {
    counters::add(header_->lost[static_cast<std::size_t>(loss)]);
  }
  // Call it each time that a check is needed and a limit is in the way. The report then has a gap.
  void count_skip(ledger::Check check) {
    counters::add(header_->skipped[static_cast<std::size_t>(check)]);
  }

  // Fills a reusable record, then marks it as in use. No reader sees half, even after SIGKILL.
  template <class Record>
  static void publish(Record& record, Record content) {
    content.sequence = record.sequence;
    record = content;
    publish(record);
  }

  // For a record that has been filled in place.
  template <class Record>
  static void publish(Record& record) {
    std::atomic_ref(record.sequence).store(record.sequence + 1, std::memory_order_release);
  }

  template <class Record>
  static void withdraw(Record& record) {
    std::atomic_ref(record.sequence).store(record.sequence + 1, std::memory_order_release);
    order_stores();  // a reader must not see the record's next content under its old number
  }

 private:
  LedgerWriter(const std::string& folder, std::int64_t started);
  Index append(ledger::Table table, Index count, Index per_chunk, Index capacity);
  std::uint32_t tick(std::int64_t now) const;
  void add_chunk(ledger::Table table, void* chunk);

  GrowingFile file_;
  ledger::Header* header_;
  mutable std::atomic<std::uint32_t> recent_time_ = 0;
  mutable std::atomic<std::int64_t> next_tick_ = 0;  // when `recent_time_` will be out of date
  Mutex mutex_;
  // Fixed, so that `at` needs no lock. It is not zeroed, so the unused part takes no memory.
  std::array<std::array<void*, ledger::max_chunks>, ledger::table_count> chunks_;
  std::array<std::size_t, ledger::table_count> chunk_counts_{};
  std::atomic<std::uint64_t> used_bytes_ = sizeof(ledger::Header);
};

}  // namespace clleak::layer
