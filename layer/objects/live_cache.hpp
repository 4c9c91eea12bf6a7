#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "layer/objects/handle.hpp"

namespace clleak::layer {

// The parts of an object's record that never change.
struct ObjectFacts {
  std::uint64_t address = 0;
  std::uint64_t tick = 0;
  std::uint64_t payload = 0;
  std::uint64_t storage_address = 0;
  std::uint64_t storage_tick = 0;
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  ObjectType type{};
  ObjectType storage_type{};
  bool usable = false;  // the program references it, or has it on loan

  explicit operator bool() const { return address != 0; }
  // The object whose memory it is: itself, or what it is a sub-buffer or a view of.
  [[nodiscard]] Identity storage() const {
    return {{std::bit_cast<const void*>(storage_address), storage_type}, storage_tick};
  }
};

// The facts of some objects that the program references, for reading with no lock: launches name
// the same few again and again. Changing an entry needs the lock of its address's shard.
class LiveCache {
 public:
  static constexpr unsigned index_bits = 7;

  // Returns whether it has them. A copy of fields that have just been written would stall the CPU.
  __attribute__((always_inline)) bool find(Handle handle, ObjectFacts& facts) const {
    const std::uint64_t address = address_of(handle);
    const Pair& pair = pairs_[index_of(address)];
    const Entry& entry = pair[load(pair[0].facts.address) == address ? 0 : 1];
    const std::uint64_t version = load(entry.version);
    for_each_field([&](auto field) { facts.*field = load(entry.facts.*field); });
    return version % 2 == 0 && load(entry.version) == version && facts.usable &&
           facts.address == address && matches(facts.type, handle.type);
  }

  void remember(const ObjectFacts& facts) {
    forget(facts.address);
    Pair& pair = pairs_[index_of(facts.address)];
    if (pair[0].facts.address != 0) write(pair[1], pair[0].facts);
    write(pair[0], facts);
  }

  void forget(std::uint64_t address) {
    for (Entry& entry : pairs_[index_of(address)]) {
      if (entry.facts.address == address) write(entry, {});
    }
  }

 private:
  struct alignas(64) Entry {
    std::uint64_t version = 0;  // odd while it changes
    ObjectFacts facts;
  };
  // With one entry for each index, two busy objects could drive each other out for good.
  using Pair = std::array<Entry, 2>;

  static std::size_t index_of(std::uint64_t address) {
    return hash_of_address(address) >> (64 - index_bits);
  }

  template <class Visit>
  __attribute__((always_inline)) static void for_each_field(Visit visit) {
    using Facts = ObjectFacts;
    [&](auto... fields) {
      (visit(fields), ...);
    }(&Facts::address, &Facts::tick, &Facts::payload, &Facts::storage_address, &Facts::storage_tick,
      &Facts::stack, &Facts::kernel_name, &Facts::type, &Facts::storage_type, &Facts::usable);
  }

  template <class Value>
  static Value load(const Value& field) {
    return std::atomic_ref(const_cast<Value&>(field)).load(std::memory_order_acquire);
  }

  template <class Value>
  static void store(Value& field, Value value) {
    std::atomic_ref(field).store(value, std::memory_order_release);
  }

  static void write(Entry& entry, const ObjectFacts& facts) {
    store(entry.version, entry.version + 1);
    for_each_field([&](auto field) { store(entry.facts.*field, facts.*field); });
    store(entry.version, entry.version + 1);
  }

  std::array<Pair, 1U << index_bits> pairs_;
};

}  // namespace clleak::layer
