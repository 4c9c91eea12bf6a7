#pragma once

#include <cstddef>
#include <cstdint>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Writes chains of ledger::MomentRecord, and reuses the records of those that are erased. It never
// uses malloc. The caller provides the lock.
class MomentWriter {
 public:
  using Record = ledger::MomentRecord;

  MomentWriter(LedgerWriter& ledger, Record::Role role) : ledger_(ledger), role_(role) {}

  // Adds to the moment that `finish` will publish.
  void add(const ledger::Holding& holding);
  // Returns the chain's first record, or 0 if there was no room.
  Index finish(const ledger::MemoryLevel& level);
  void erase(Index first);

  [[nodiscard]] const Record& at(Index index) const { return ledger_.at<Record>(index); }
  [[nodiscard]] std::size_t records_in_use() const { return in_use_; }

 private:
  void publish_draft();

  LedgerWriter& ledger_;
  const Record::Role role_;
  Record draft_{};  // its `next` leads to the records that the moment has so far
  std::size_t holdings_in_draft_ = 0;
  bool has_lost_some_ = false;
  std::uint32_t serial_ = 1;
  Index free_ = 0;
  std::size_t in_use_ = 0;
};

}  // namespace clleak::layer
