#pragma once

#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Hands out the records of a reusable table.
template <class Record>
class RecordPool {
 public:
  explicit RecordPool(LedgerWriter& ledger) : ledger_(ledger) {}

  // With no more records than this, it never allocates again.
  void reserve(Index records) { free_.reserve(records); }

  // A record to publish, or 0 if there is no room.
  Index take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return ledger_.append<Record>();
    const Index index = free_.back();
    free_.pop_back();
    return index;
  }

  void give_back(Index index) {
    LedgerWriter::withdraw(ledger_.at<Record>(index));
    const std::lock_guard lock(mutex_);
    free_.push_back(index);
  }

 private:
  LedgerWriter& ledger_;
  Mutex mutex_;
  std::vector<Index> free_;
};

}  // namespace clleak::layer
