#pragma once

#include "common/platform/short_lock.hpp"
#include "layer/ledger/distinct_records.hpp"
#include "layer/ledger/live_warnings.hpp"
#include "layer/objects/live_memory.hpp"

namespace clleak::layer {

// Gives each distinct failed call one record, however often it happens.
class Failures {
 public:
  Failures(LedgerWriter& ledger, LiveMemory& memory, LiveWarnings& warnings)
      : ledger_(ledger), memory_(memory), warnings_(warnings) {}

  // Returns false if it is the first of its stack, error and kernel. The caller then finds out what
  // it can, and calls `add`.
  bool count_again(const ledger::FailureRecord& failure);
  void add(const char* call, ledger::FailureRecord failure);
  // The size of the largest object that the process has made.
  [[nodiscard]] std::uint64_t largest_granted() const;

 private:
  bool count_known(const ledger::FailureRecord& failure);
  void save_live_counts();

  LedgerWriter& ledger_;
  LiveMemory& memory_;
  LiveWarnings& warnings_;
  Mutex mutex_;
  DistinctRecords<ledger::FailureRecord> records_{ledger_};
  bool has_run_out_ = false;
};

}  // namespace clleak::layer
