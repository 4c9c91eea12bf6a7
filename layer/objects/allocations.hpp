#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "common/platform/short_lock.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {

// Finds the SVM or USM allocation that a pointer lies in.
class Allocations {
 public:
  // The driver may have given out memory whose free another thread has yet to record. What started
  // in this range is gone, and would hide the rest of the new allocation.
  void add(Identity allocation, std::uint64_t bytes) {
    const std::uint64_t start = address_of(allocation.handle);
    const std::lock_guard lock(mutex_);
    by_start_.erase(by_start_.lower_bound(start), by_start_.lower_bound(start + bytes));
    by_start_[start] = {allocation, bytes};
    any_ = true;
  }

  void remove(std::uint64_t address, std::uint64_t call_number) {
    const std::lock_guard lock(mutex_);
    const auto found = by_start_.find(address);
    if (found != by_start_.end() && found->second.first.call_number == call_number)
      by_start_.erase(found);
  }

  // Whether the program has ever made one.
  [[nodiscard]] bool any() const { return any_.load(std::memory_order_relaxed); }

  std::optional<Identity> containing(const void* pointer) {
    if (!any()) return {};
    const auto address = reinterpret_cast<std::uint64_t>(pointer);
    const std::lock_guard lock(mutex_);
    const auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) return {};
    const auto& [start, allocation] = *std::prev(after);
    return address - start < allocation.second ? std::optional(allocation.first) : std::nullopt;
  }

 private:
  std::atomic<bool> any_ = false;
  Mutex mutex_;
  std::map<std::uint64_t, std::pair<Identity, std::uint64_t>> by_start_;
};

}  // namespace clleak::layer
