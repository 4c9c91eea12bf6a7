#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// The dropped records that one shard keeps in order to recognise a dead handle: a ring of the last
// 256. A record that has been reused since stays in the ring, and its sequence number gives that
// away. The caller provides the lock. With 64 shards, about the last 16,000 dead handles are
// remembered.
class ReleasedHandles {
 public:
  // Returns the record that it pushes out, or 0.
  Index add(const LedgerWriter& ledger, Index index, std::uint32_t sequence) {
    // A loop that reuses one address must not push out all the others.
    if ((*ring_)[newest_].index == index) {
      (*ring_)[newest_].sequence = sequence;
      return 0;
    }
    return still_dropped(ledger, std::exchange((*ring_)[++newest_], {index, sequence}));
  }

  // 0 if there is none.
  Index take_oldest(const LedgerWriter& ledger) {
    std::uint8_t slot = newest_;
    do {
      if (const Index index = still_dropped(ledger, std::exchange((*ring_)[++slot], {})))
        return index;
    } while (slot != newest_);
    return 0;
  }

 private:
  struct Entry {
    Index index = 0;
    std::uint32_t sequence = 0;
  };

  static Index still_dropped(const LedgerWriter& ledger, Entry entry) {
    return ledger.at<ledger::ObjectRecord>(entry.index).sequence == entry.sequence ? entry.index
                                                                                   : 0;
  }

  std::uint8_t newest_ = 0;  // it wraps round with the ring
  // It lies apart, so that a shard stays small.
  std::unique_ptr<std::array<Entry, 256>> ring_ = std::make_unique<std::array<Entry, 256>>();
};

}  // namespace clleak::layer
