#pragma once

#include <cstdint>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/objects/handle.hpp"
#include "layer/objects/released_handles.hpp"

namespace clleak::layer {

using ledger::ObjectRecord;

// The record is no longer in use, and stays in the index only to recognise a dead handle.
inline bool is_dropped(const ObjectRecord& record) { return !ledger::in_use(record.sequence); }

// A hash table from handles to their records, chained through the records themselves. It also hands
// out the records. The caller provides the lock.
class HandleIndex {
 public:
  struct Entry {
    ObjectRecord* record = nullptr;  // null if the address has none
    Index index = 0;
  };

  // The `next` of a record that is in use, but not in the table.
  static constexpr Index unlisted = UINT32_MAX;

  // The record may have been dropped.
  Entry find(const LedgerWriter& ledger, std::uint64_t address) {
    if (recent_address_ == address) [[likely]]
      return recent_;
    const Index index = link_to(ledger, address);
    if (index == 0) return {};
    recent_address_ = address;
    return recent_ = {&ledger.at<ObjectRecord>(index), index};
  }

  // A record to fill and publish, which `find` does not know yet. 0 if there is no room. These two
  // may have to grow a table, and then make `lock` stop spinning.
  Index take_record(LedgerWriter& ledger, ShortLock& lock);
  void insert(const LedgerWriter& ledger, Index index, ShortLock& lock);
  void erase(const LedgerWriter& ledger, Index index);

  // Call it for a record that has just been withdrawn. A new object with the same handle may then
  // simply fill and publish it again.
  void keep_dropped(const LedgerWriter& ledger, Entry dropped) {
    const ObjectRecord& record = *dropped.record;
    const bool proves_nothing = record.creation_unseen != 0 || record.next == unlisted;
    const Index unwanted =
        proves_nothing ? dropped.index : released_.add(ledger, dropped.index, record.sequence);
    if (unwanted != 0) forget_dropped(ledger, unwanted);
  }
  void forget_dropped(const LedgerWriter& ledger, Index index);

  template <class Visit>
  void for_each(const LedgerWriter& ledger, Visit visit) const {
    for (const Index first : buckets_) {
      for (Index index = first; index != 0; index = ledger.at<ObjectRecord>(index).next)
        visit(ledger.at<ObjectRecord>(index));
    }
  }

 private:
  static std::size_t bucket_of(std::uint64_t address, std::size_t bucket_count) {
    return (hash_of_address(address) >> 32U) & (bucket_count - 1);
  }

  // The link that points at the address's record, or the 0 that ends its chain.
  Index& link_to(const LedgerWriter& ledger, std::uint64_t address) {
    Index* link = &buckets_[bucket_of(address, buckets_.size())];
    while (*link != 0 && ledger.at<ObjectRecord>(*link).handle != address)
      link = &ledger.at<ObjectRecord>(*link).next;
    return *link;
  }

  // The last one found. A loop asks for the same handle again and again.
  std::uint64_t recent_address_ = 0;
  Entry recent_;
  std::vector<Index> buckets_ = std::vector<Index>(16);
  std::size_t size_ = 0;
  Index free_ = 0;
  ReleasedHandles released_;
};

}  // namespace clleak::layer
