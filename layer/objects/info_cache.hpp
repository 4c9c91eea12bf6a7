#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "layer/objects/handle.hpp"

namespace clleak::layer {

// The parts of an object's record that never change, and whether the program may use it.
struct ObjectInfo {
  std::uint64_t address = 0;
  std::uint64_t call_number = 0;
  std::uint64_t bytes = 0;
  std::uint64_t storage_address = 0;
  std::uint64_t storage_call_number = 0;
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  ledger::Index queue = 0;
  ObjectType type{};
  ObjectType storage_type{};
  bool usable = false;  // the program references it, or has borrowed it

  explicit operator bool() const { return address != 0; }
  // The object whose memory it is: itself, or what it is a sub-buffer or a view of.
  [[nodiscard]] Identity storage() const {
    return {{std::bit_cast<const void*>(storage_address), storage_type}, storage_call_number};
  }
};

// Caches the info of objects that the program references, since launches name the same few again
// and again. Each entry is a seqlock: reading takes no lock, and writing needs that of the object's
// shard.
class InfoCache {
 public:
  static constexpr unsigned index_bits = 7;

  // Returns false if the object is not cached, or its entry changed meanwhile. It fills `info` in
  // place, because copying fields that have just been written would stall the CPU.
  __attribute__((always_inline)) bool find(Handle handle, ObjectInfo& info) const {
    const std::uint64_t address = address_of(handle);
    const Pair& pair = pairs_[index_of(address)];
    const Entry& entry = pair[load(pair[0].info.address) == address ? 0 : 1];
    const std::uint64_t version = load(entry.version);
    for_each_field([&](auto field) { info.*field = load(entry.info.*field); });
    return version % 2 == 0 && load(entry.version) == version && info.usable &&
           info.address == address && matches(info.type, handle.type);
  }

  void remember(const ObjectInfo& info) {
    forget(info.address);
    Pair& pair = pairs_[index_of(info.address)];
    if (pair[0].info.address != 0) write(pair[1], pair[0].info);
    write(pair[0], info);
  }

  void forget(std::uint64_t address) {
    for (Entry& entry : pairs_[index_of(address)]) {
      if (entry.info.address == address) write(entry, {});
    }
  }

 private:
  struct alignas(64) Entry {
    std::uint64_t version = 0;  // odd while it changes
    ObjectInfo info;
  };
  // The cache is two-way. With one entry for each index, two busy objects could keep evicting each
  // other.
  using Pair = std::array<Entry, 2>;

  static std::size_t index_of(std::uint64_t address) {
    return hash_of_address(address) >> (64 - index_bits);
  }

  template <class Visit>
  __attribute__((always_inline)) static void for_each_field(Visit visit) {
    using Info = ObjectInfo;
    [&](auto... fields) { (visit(fields), ...); }(
        &Info::address, &Info::call_number, &Info::bytes, &Info::queue, &Info::storage_address,
        &Info::storage_call_number, &Info::stack, &Info::kernel_name, &Info::type,
        &Info::storage_type, &Info::usable);
  }

  template <class Value>
  static Value load(const Value& field) {
    return std::atomic_ref(const_cast<Value&>(field)).load(std::memory_order_acquire);
  }

  template <class Value>
  static void store(Value& field, Value value) {
    std::atomic_ref(field).store(value, std::memory_order_release);
  }

  static void write(Entry& entry, const ObjectInfo& info) {
    store(entry.version, entry.version + 1);
    for_each_field([&](auto field) { store(entry.info.*field, info.*field); });
    store(entry.version, entry.version + 1);
  }

  std::array<Pair, 1U << index_bits> pairs_;
};

}  // namespace clleak::layer
