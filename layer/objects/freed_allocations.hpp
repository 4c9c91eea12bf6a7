#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "common/platform/inlining.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/objects/handle.hpp"
#include "layer/objects/range_map.hpp"

namespace clleak::layer {

// The last SVM and USM allocations to be freed, by their addresses. A pointer into one is stale.
class FreedAllocations {
 public:
  CLLEAK_SIDE_PATH void add(const ledger::ObjectRecord& allocation) {
    constexpr std::size_t most = 4096;
    const std::lock_guard lock(mutex_);
    by_address_.add(range_of(allocation), allocation.call_number, allocation);
    by_age_.emplace_back(range_of(allocation), allocation.call_number);
    if (by_age_.size() <= most) return;
    by_address_.erase(by_age_.front().first, by_age_.front().second);
    by_age_.pop_front();
  }

  // A new allocation has that range. A pointer to its very end is valid too.
  CLLEAK_SIDE_PATH void reuse(AddressRange range) {
    const std::lock_guard lock(mutex_);
    by_address_.erase_if({range.start, range.end + 1}, [](const auto&) { return true; });
  }

  // The record that it had.
  std::optional<ledger::ObjectRecord> at(const void* pointer) {
    const std::lock_guard lock(mutex_);
    const ledger::ObjectRecord* found =
        by_address_.find(AddressRange::at(pointer, 1), [](const auto&) { return true; });
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }

 private:
  static AddressRange range_of(const ledger::ObjectRecord& allocation) {
    return {allocation.handle, allocation.handle + allocation.bytes};
  }

  Mutex mutex_;
  RangeMap<ledger::ObjectRecord> by_address_;
  std::deque<std::pair<AddressRange, std::uint64_t>> by_age_;  // with each one's call number
};

}  // namespace clleak::layer
