// Ledger fields that several threads change with no lock. None of them orders other memory.
#pragma once

#include <atomic>
#include <cstdint>

#include "common/ledger/layout.hpp"

namespace clleak::layer::counters {

template <class Value>
Value get(Value& counter) {
  return std::atomic_ref(counter).load(std::memory_order_relaxed);
}

template <class Value>
void set(Value& counter, Value value) {
  std::atomic_ref(counter).store(value, std::memory_order_relaxed);
}

// Returns the new value.
inline std::uint64_t add(std::uint64_t& counter, std::uint64_t change = 1) {
  return std::atomic_ref(counter).fetch_add(change, std::memory_order_relaxed) + change;
}

inline void add_object(ledger::Amount& amount, std::uint64_t bytes) {
  add(amount.count);
  if (bytes != 0) add(amount.bytes, bytes);
}

inline void remove_object(ledger::Amount& amount, std::uint64_t bytes) {
  add(amount.count, -std::uint64_t{1});
  add(amount.bytes, -bytes);
}

// Racing threads may lose an update. A minimum is then off by a little.
inline void lower(std::uint64_t& counter, std::uint64_t value) {
  if (value < get(counter)) set(counter, value);
}

}  // namespace clleak::layer::counters
