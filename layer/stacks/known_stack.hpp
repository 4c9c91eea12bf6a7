#pragma once

#include <cstdint>

#include "common/ledger/layout.hpp"

namespace clleak::layer {

// A word on the stack.
struct StackWord {
  std::uintptr_t address;
  std::uintptr_t value;
};

__attribute__((no_sanitize("address", "thread"))) inline std::uintptr_t word_at(
    std::uintptr_t address) {
  return *reinterpret_cast<const std::uintptr_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// The list must end with a word that never matches.
inline const StackWord* first_difference(const StackWord* word) {
  for (;; word += 8) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      if (word_at(word[i].address) != word[i].value) [[unlikely]]
        return word + i;
    }
  }
}

// The words by which to recognise a stack, from the frame and the call that it was taken in.
struct KnownStack {
  const StackWord* words = nullptr;
  const StackWord* end = nullptr;
  ledger::Index stack = 0;

  [[nodiscard]] bool matches(std::size_t already_checked = 0) const {
    return first_difference(words + already_checked) == end;
  }
};

}  // namespace clleak::layer
