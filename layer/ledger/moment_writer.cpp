#include "layer/ledger/moment_writer.hpp"

#include <utility>

namespace clleak::layer {

void MomentWriter::publish_draft() {
  const Index index = free_ != 0 ? std::exchange(free_, at(free_).next) : ledger_.append<Record>();
  const Index chain = index != 0 ? index : draft_.next;
  if (index != 0) {
    draft_.serial = serial_;
    LedgerWriter::publish(ledger_.at<Record>(index), draft_);
    ++in_use_;
  }
  has_lost_some_ = has_lost_some_ || index == 0;
  draft_ = {};
  draft_.next = chain;
  holdings_in_draft_ = 0;
}

void MomentWriter::add(const ledger::Holding& holding) {
  if (holdings_in_draft_ == draft_.holdings.size()) publish_draft();
  draft_.holdings[holdings_in_draft_++] = holding;
}

// The first record is written last, so that a reader who finds it finds the whole chain.
Index MomentWriter::finish(const ledger::MemoryLevel& level) {
  if (!has_lost_some_) draft_.role = role_;
  draft_.level = level;
  publish_draft();
  ++serial_;
  const Index first = std::exchange(draft_.next, 0);
  if (!std::exchange(has_lost_some_, false)) return first;
  erase(first);
  ledger_.count_loss(ledger::Loss::samples);
  return 0;
}

void MomentWriter::erase(Index first) {
  for (Index index = first; index != 0; --in_use_) {
    auto& record = ledger_.at<Record>(index);
    LedgerWriter::withdraw(record);
    index = std::exchange(record.next, std::exchange(free_, index));
  }
}

}  // namespace clleak::layer
