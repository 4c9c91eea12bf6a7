#pragma once

#include <map>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// A table that has one record for each `Record::key`. The caller provides the lock.
template <class Record>
class DistinctRecords {
 public:
  explicit DistinctRecords(LedgerWriter& ledger) : ledger_(ledger) {}

  // Null if there is none with that key.
  Record* find(const Record& like) const {
    const auto known = by_key_.find(like.key());
    return known != by_key_.end() ? known->second : nullptr;
  }

  // A new record is a copy of `first`. Null if there is no room, which is counted as a loss.
  Record* find_or_add(const Record& first) {
    if (Record* known = find(first)) return known;
    const Index index = ledger_.append<Record>();
    if (index == 0) {
      ledger_.count_loss(ledger::Loss::faults);
      return nullptr;
    }
    // The record comes first, since the map needs host memory, and there may be none.
    LedgerWriter::publish(ledger_.at<Record>(index), first);
    return by_key_[first.key()] = &ledger_.at<Record>(index);
  }

 private:
  LedgerWriter& ledger_;
  std::map<decltype(Record().key()), Record*> by_key_;
};

}  // namespace clleak::layer
