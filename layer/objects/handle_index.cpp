#include "layer/objects/handle_index.hpp"

#include <utility>

namespace clleak::layer {

Index HandleIndex::take_record(LedgerWriter& ledger, ShortLock& lock) {
  if (free_ == 0) {
    lock.stop_spinning();
    free_ = ledger.append_free_list<ObjectRecord>();
    // With no room, a live object matters more than a dead one.
    if (const Index oldest = free_ == 0 ? released_.take_oldest(ledger) : 0)
      forget_dropped(ledger, oldest);
  }
  return std::exchange(free_, ledger.at<ObjectRecord>(free_).next);
}

void HandleIndex::insert(const LedgerWriter& ledger, Index index, ShortLock& lock) {
  const auto push = [&](std::vector<Index>& buckets, Index entry) {
    auto& record = ledger.at<ObjectRecord>(entry);
    record.next = std::exchange(buckets[bucket_of(record.handle, buckets.size())], entry);
  };
  push(buckets_, index);
  // The table stays half empty, because each step along a chain is a cache miss.
  if (++size_ * 2 <= buckets_.size()) return;

  lock.stop_spinning();
  std::vector<Index> larger(buckets_.size() * 2);
  for (Index entry : buckets_) {
    while (entry != 0) push(larger, std::exchange(entry, ledger.at<ObjectRecord>(entry).next));
  }
  buckets_ = std::move(larger);
}

void HandleIndex::erase(const LedgerWriter& ledger, Index index) {
  auto& record = ledger.at<ObjectRecord>(index);
  Index& link = link_to(ledger, record.handle);
  if (link != index) return;  // it was never inserted, or a newer object has replaced it
  link = std::exchange(record.next, unlisted);
  --size_;
  recent_ = recent_parent_ = {};
}

CLLEAK_SIDE_PATH void HandleIndex::forget_dropped(const LedgerWriter& ledger, Index index) {
  erase(ledger, index);
  auto& record = ledger.at<ObjectRecord>(index);
  record.next = std::exchange(free_, index);
  // It stays out of use, and ReleasedHandles no longer takes it for the record that it had.
  counters::set(record.sequence, record.sequence + 2);
}

}  // namespace clleak::layer
