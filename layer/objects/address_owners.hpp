#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "common/platform/short_lock.hpp"
#include "layer/objects/object_table.hpp"
#include "layer/objects/range_map.hpp"

namespace clleak::layer {

// Finds the object that an address lies in: the SVM or USM allocation of a pointer, or the buffer
// of an address on a device. A release leaves its range here, which keeps releases cheap.
class AddressOwners {
 public:
  explicit AddressOwners(ObjectTable& objects) : objects_(objects) {}

  // Whether there has ever been one.
  [[nodiscard]] bool any() const { return any_.load(std::memory_order_relaxed); }

  // An object with no size of its own is left out: a sub-buffer lies in its parent's range.
  CLLEAK_SIDE_PATH void add(Handle object, std::uint64_t start) {
    const ObjectRecord* known = objects_.usable_record_of(object);
    if (known == nullptr) return;
    const AddressRange range{start, start + known->bytes};
    const std::lock_guard lock(mutex_);
    const bool sweeps = owners_.size() > 2 * size_after_sweep_;
    owners_.erase_if(sweeps ? all_addresses : range, [&](const Identity& owner) {
      return objects_.still_usable(owner) == nullptr;
    });
    owners_.add(range, known->call_number, identity_of(*known));
    if (sweeps) size_after_sweep_ = owners_.size();
    any_ = true;
  }

  // As ObjectTable::usable_record_of. It is null too if buffers on two devices have that address.
  ObjectRecord* at(std::uint64_t address) {
    if (!any()) return nullptr;
    const std::lock_guard lock(mutex_);
    ObjectRecord* found = nullptr;
    const auto is_second = [&](const Identity& owner) {
      ObjectRecord* live = objects_.still_usable(owner);
      return live != nullptr && live != found && std::exchange(found, live) != nullptr;
    };
    return owners_.find({address, address + 1}, is_second) == nullptr ? found : nullptr;
  }
  ObjectRecord* at(const void* pointer) { return at(address_of({pointer})); }

 private:
  ObjectTable& objects_;
  std::atomic<bool> any_ = false;
  Mutex mutex_;
  RangeMap<Identity> owners_;
  std::size_t size_after_sweep_ = 0;
};

}  // namespace clleak::layer
