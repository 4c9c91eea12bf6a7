#pragma once

#include <cstdint>

#include "clleak/shared/ledger_layout.hpp"

namespace clleak::layer {

// A word on the stack.
struct Slot {
  std::uintptr_t address;
  std::uintptr_t value;
};

__attribute__((no_sanitize("address", "thread"))) inline std::uintptr_t word_at(
    std::uintptr_t address) {
  return *reinterpret_cast<const std::uintptr_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// One of the slots must never match.
inline const Slot* first_difference(const Slot* slot) {
  for (;; slot += 8) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      if (word_at(slot[i].address) != slot[i].value) [[unlikely]]
        return slot + i;
    }
  }
}

// The words by which to know a stack again, from the frame and the call that it was taken in.
struct KnownStack {
  const Slot* slots = nullptr;
  const Slot* end = nullptr;
  ledger::Index stack = 0;

  [[nodiscard]] bool matches(std::size_t already_checked = 0) const {
    return first_difference(slots + already_checked) == end;
  }
};

}  // namespace clleak::layer
