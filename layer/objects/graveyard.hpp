#pragma once

#include <cstddef>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// The withdrawn records that one shard keeps in order to know a dead handle, oldest first. They
// keep nothing alive any more, so those two fields link them. The caller provides the lock.
class Graveyard {
 public:
  [[nodiscard]] bool is_over_full() const { return size_ > 256; }
  [[nodiscard]] Index oldest() const { return ends_[older]; }

  void add(const LedgerWriter& ledger, Index grave) {
    links(ledger, grave) = {ends_[newer], 0};
    (ends_[newer] != 0 ? links(ledger, ends_[newer])[newer] : ends_[older]) = grave;
    ends_[newer] = grave;
    ++size_;
  }

  void remove(const LedgerWriter& ledger, Index grave) {
    const auto [before, after] = links(ledger, grave);
    (before != 0 ? links(ledger, before)[newer] : ends_[older]) = after;
    (after != 0 ? links(ledger, after)[older] : ends_[newer]) = before;
    --size_;
  }

 private:
  static constexpr std::size_t older = 0;
  static constexpr std::size_t newer = 1;

  static std::array<Index, 2>& links(const LedgerWriter& ledger, Index grave) {
    return ledger.at<ledger::ObjectRecord>(grave).keeps_alive;
  }

  std::array<Index, 2> ends_{};
  std::size_t size_ = 0;
};

}  // namespace clleak::layer
