#include "layer/objects/handle_index.hpp"

#include <utility>

namespace clleak::layer {

Index HandleIndex::publish(LedgerWriter& ledger, const ObjectRecord& content) {
  Index index = free_ == 0 ? ledger.append<ObjectRecord>() : 0;
  // With no room, a live object matters more than a dead one.
  if (index == 0 && free_ == 0 && released_.oldest() != 0)
    forget_dropped(ledger, released_.oldest());
  if (index == 0 && free_ != 0) index = std::exchange(free_, ledger.at<ObjectRecord>(free_).next);
  if (index != 0) LedgerWriter::publish(ledger.at<ObjectRecord>(index), content);
  return index;
}

void HandleIndex::insert(const LedgerWriter& ledger, Index index) {
  const auto push = [&](std::vector<Index>& buckets, Index entry) {
    auto& record = ledger.at<ObjectRecord>(entry);
    record.next = std::exchange(buckets[bucket_of(record.handle, buckets.size())], entry);
  };
  push(buckets_, index);
  // The table stays half empty, because each step along a chain is a cache miss.
  if (++size_ * 2 <= buckets_.size()) return;

  std::vector<Index> larger(buckets_.size() * 2);
  for (Index entry : buckets_) {
    while (entry != 0) push(larger, std::exchange(entry, ledger.at<ObjectRecord>(entry).next));
  }
  buckets_ = std::move(larger);
}

void HandleIndex::erase(const LedgerWriter& ledger, Index index) {
  const auto& record = ledger.at<ObjectRecord>(index);
  Index& link = link_to(ledger, record.handle);
  if (link != index) return;  // it was never inserted, or a newer object has replaced it
  link = record.next;
  --size_;
  recent_address_ = 0;
  recent_ = {};
}

void HandleIndex::keep_dropped(const LedgerWriter& ledger, Index index) {
  released_.add(ledger, index);
  const auto& record = ledger.at<ObjectRecord>(index);
  const bool proves_nothing =
      record.creation_unseen != 0 || find(ledger, record.handle).record != &record;
  if (proves_nothing || released_.is_over_full())
    forget_dropped(ledger, proves_nothing ? index : released_.oldest());
}

void HandleIndex::forget_dropped(const LedgerWriter& ledger, Index index) {
  released_.remove(ledger, index);
  erase(ledger, index);
  ledger.at<ObjectRecord>(index).next = std::exchange(free_, index);
}

void HandleIndex::reuse_dropped(const LedgerWriter& ledger, Index index, ObjectRecord content) {
  released_.remove(ledger, index);
  auto& record = ledger.at<ObjectRecord>(index);
  content.next = record.next;
  LedgerWriter::publish(record, content);
}

}  // namespace clleak::layer
