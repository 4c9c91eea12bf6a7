#pragma once

#include <cstddef>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// The dropped records that one shard keeps in order to recognise a dead handle, oldest first. It is
// a doubly linked list through their `keeps_alive` fields, which they no longer need. The caller
// provides the lock.
class ReleasedHandles {
 public:
  [[nodiscard]] bool is_over_full() const { return size_ > 256; }
  [[nodiscard]] Index oldest() const { return ends_[older]; }

  void add(const LedgerWriter& ledger, Index record) {
    links(ledger, record) = {ends_[newer], 0};
    (ends_[newer] != 0 ? links(ledger, ends_[newer])[newer] : ends_[older]) = record;
    ends_[newer] = record;
    ++size_;
  }

  void remove(const LedgerWriter& ledger, Index record) {
    const auto [before, after] = links(ledger, record);
    (before != 0 ? links(ledger, before)[newer] : ends_[older]) = after;
    (after != 0 ? links(ledger, after)[older] : ends_[newer]) = before;
    --size_;
  }

 private:
  static constexpr std::size_t older = 0;
  static constexpr std::size_t newer = 1;

  static std::array<Index, 2>& links(const LedgerWriter& ledger, Index record) {
    return ledger.at<ledger::ObjectRecord>(record).keeps_alive;
  }

  std::array<Index, 2> ends_{};
  std::size_t size_ = 0;
};

}  // namespace clleak::layer
