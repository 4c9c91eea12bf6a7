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
    return find(ledger, address, recent_);
  }
  // Likewise. It is remembered apart, since a context may share a shard with each new buffer.
  Entry find_parent(const LedgerWriter& ledger, std::uint64_t address) {
    return find(ledger, address, recent_parent_);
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
  // The last one found. A loop asks for the same handle again and again.
  struct Recent {
    std::uint64_t address = 0;
    Entry entry;
  };

  Entry find(const LedgerWriter& ledger, std::uint64_t address, Recent& recent) {
    if (recent.address == address) [[likely]]
      return recent.entry;
    const Index index = link_to(ledger, address);
    if (index == 0) return {};
    recent.address = address;
    return recent.entry = {&ledger.at<ObjectRecord>(index), index};
  }

  static std::size_t bucket_of(std::uint64_t address, std::size_t bucket_count) {
    return (address * 0x9e3779b97f4a7c15 >> 32U) & (bucket_count - 1);
  }

  // The link that points at the address's record, or the 0 that ends its chain.
  Index& link_to(const LedgerWriter& ledger, std::uint64_t address) {
    Index* link = &buckets_[bucket_of(address, buckets_.size())];
    while (*link != 0 && ledger.at<ObjectRecord>(*link).handle != address)
      link = &ledger.at<ObjectRecord>(*link).next;
    return *link;
  }

  Recent recent_;
  Recent recent_parent_;
  std::vector<Index> buckets_ = std::vector<Index>(16);
  std::size_t size_ = 0;
  Index free_ = 0;
  ReleasedHandles released_;
};

}  // namespace clleak::layer
