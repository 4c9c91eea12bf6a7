#pragma once

#include <bit>
#include <cstdint>

#include "common/ledger/layout.hpp"

namespace clleak::layer {

using ledger::ObjectType;

// A handle, and the type that the call expects. Every kind of cl_mem is an ObjectType::buffer here.
struct Handle {
  const void* address = nullptr;
  ObjectType type = ObjectType::link;
};

// Tells an object from a later one at the same address, by the call that created it.
struct Identity {
  Handle handle;
  std::uint64_t call_number = 0;
};

inline Identity identity_of(const ledger::ObjectRecord& object) {
  return {{std::bit_cast<const void*>(object.handle), object.type}, object.call_number};
}

// The object that owns some memory: a buffer, an image or an allocation. The record may go to
// another object later, so check the call number under the lock of the address's shard.
struct Storage {
  ledger::ObjectRecord* record = nullptr;
  std::uint64_t address = 0;
  std::uint64_t call_number = 0;
  bool is_allocation = false;
};

// What a command does with some memory, as far as the layer can tell.
enum class Access : std::uint8_t { reads, may_write, writes };

// One type for all those that a call does not tell apart.
constexpr ObjectType family_of(ObjectType type) {
  if (ledger::is_memory_object(type)) return ObjectType::buffer;
  return ledger::is_allocation(type) ? ObjectType::svm : type;
}

// Whether a call that takes `expected` may be given an object of the `recorded` type.
constexpr bool matches(ObjectType recorded, ObjectType expected) {
  return recorded == expected || family_of(recorded) == family_of(expected);
}

inline std::uint64_t address_of(Handle handle) {
  return reinterpret_cast<std::uintptr_t>(handle.address);
}

// One of 2 to the power of `bits` places. A smaller number of bits gives the top of the same value.
// The upper half of the address is left out, which makes the product a single instruction.
template <unsigned bits>
std::size_t place_of_address(std::uint64_t address) {
  return static_cast<std::uint32_t>(address) * 0x9e3779b1U >> (32 - bits);
}

}  // namespace clleak::layer
