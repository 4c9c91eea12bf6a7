#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "common/platform/fences.hpp"
#include "common/platform/inlining.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {

// Finds the records of objects that the program references, with no lock: launches name the same
// few again and again. Changing an entry needs the lock of the object's shard.
class HandleCache {
 public:
  static constexpr unsigned index_bits = 8;

  // Whether the program may use it, and it has that type. False if it is not cached.
  [[nodiscard]] CLLEAK_ALWAYS_INLINE bool has(Handle handle) const {
    const Pair& pair = pairs_[index_of(address_of(handle))];
    const std::uint64_t key = key_of(address_of(handle), handle.type);
    return equals_now(pair[0].key, key) || equals_now(pair[1].key, key) ||
           (handle.type == ObjectType::sub_device && equals_now(root_device_, key));
  }

  // Null if it is not cached.
  [[nodiscard]] CLLEAK_ALWAYS_INLINE ledger::ObjectRecord* find(Handle handle) const {
    const std::uint64_t key = key_of(address_of(handle), handle.type);
#pragma GCC unroll 2
    for (const Entry& entry : pairs_[index_of(address_of(handle))]) {
      if (entry.key.load(std::memory_order_acquire) != key) continue;
      ledger::ObjectRecord* record = entry.record.load(std::memory_order_acquire);
      // Another thread may have given the entry away since, and even given it back.
      if (entry.key.load(std::memory_order_acquire) == key && record->handle == address_of(handle))
        return record;
    }
    return nullptr;
  }

  void remember(ledger::ObjectRecord& record) {
    forget(record);
    Pair& pair = pairs_[index_of(record.handle)];
    if (const std::uint64_t key = pair[0].key.load(std::memory_order_relaxed); key != 0)
      write(pair[1], key, pair[0].record.load(std::memory_order_relaxed));
    write(pair[0], key_of(record.handle, record.type), &record);
  }

  // A root device has no record and never dies. Libraries ask about theirs before each launch.
  void remember_root_device(Handle device) {
    root_device_.store(key_of(address_of(device), device.type), std::memory_order_relaxed);
  }

  void forget(const ledger::ObjectRecord& record) {
    for (Entry& entry : pairs_[index_of(record.handle)]) {
      if (entry.record.load(std::memory_order_relaxed) == &record)
        entry.key.store(0, std::memory_order_relaxed);
    }
  }

 private:
  struct Entry {
    std::atomic<std::uint64_t> key = 0;
    std::atomic<ledger::ObjectRecord*> record = nullptr;
  };
  // The cache is two-way. Otherwise two busy objects could keep evicting each other.
  using Pair = std::array<Entry, 2>;

  static std::size_t index_of(std::uint64_t address) {
    return place_of_address<index_bits>(address);
  }

  // One comparison checks the address and the type. It is never 0, even for a null handle.
  static std::uint64_t key_of(std::uint64_t address, ObjectType type) {
    return address * 16 + static_cast<std::uint64_t>(family_of(type)) + 1;
  }

  static void write(Entry& entry, std::uint64_t key, ledger::ObjectRecord* record) {
    entry.key.store(0, std::memory_order_relaxed);
    entry.record.store(record, std::memory_order_release);
    entry.key.store(key, std::memory_order_release);
  }

  std::atomic<std::uint64_t> root_device_ = 0;
  alignas(64) std::array<Pair, 1U << index_bits> pairs_;
};

}  // namespace clleak::layer
