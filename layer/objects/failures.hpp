#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/distinct_records.hpp"
#include "layer/ledger/live_warnings.hpp"
#include "layer/ledger/moment_writer.hpp"
#include "layer/objects/last_uses.hpp"
#include "layer/objects/live_memory.hpp"

namespace clleak::layer {

// Gives each distinct failed call one record, however often it happens.
class Failures {
 public:
  // What was live on each stack is kept for this many of the first failures for lack of memory, and
  // for the last. The others have only the totals.
  static constexpr std::size_t first_few = 4;

  Failures(LedgerWriter& ledger, LiveMemory& memory, LastUses& last_uses, LiveWarnings& warnings)
      : ledger_(ledger), memory_(memory), last_uses_(last_uses), warnings_(warnings) {}

  // Returns false if it is the first with its key. The caller then finds out what it can, and calls
  // `add`. Both need its `requested_bytes` and `held_bytes`.
  bool count_again(const ledger::FailureRecord& failure);
  void add(const char* call, ledger::FailureRecord failure);
  // That of the record with the same key, if there is one.
  std::optional<Index> log_of(const ledger::FailureRecord& failure);
  // A tuner may fail to build without end, so only the first few hundred logs are kept.
  bool make_room_for_log() { return ++logs_ <= 256; }
  // A number from 1 for each distinct failed wait.
  std::uint32_t count_failed_wait() { return ++failed_waits_; }
  // The size of the largest object that the process has made.
  [[nodiscard]] std::uint64_t largest_granted() const;

 private:
  struct Saved {
    ledger::FailureRecord* failure;
    Index moment;
  };

  bool count_known(const ledger::FailureRecord& failure);
  void save_live_objects(ledger::FailureRecord& failure);

  LedgerWriter& ledger_;
  LiveMemory& memory_;
  LastUses& last_uses_;
  LiveWarnings& warnings_;
  Mutex mutex_;
  DistinctRecords<ledger::FailureRecord> records_{ledger_};
  MomentWriter moments_{ledger_, ledger::MomentRecord::Role::failure};
  std::array<Saved, first_few + 1> saved_{};
  bool has_run_out_ = false;
  std::atomic<std::uint64_t> logs_ = 0;
  std::atomic<std::uint32_t> failed_waits_ = 0;
};

}  // namespace clleak::layer
