#pragma once

#include <cstdint>

#include "common/ledger/layout.hpp"

namespace clleak::layer {

// All that the counts need to know of a memory object. It fits in one word.
struct StackAndSize {
  static constexpr unsigned size_bits = 45;
  static constexpr std::uint64_t largest = (std::uint64_t{1} << size_bits) - 1;  // that fits
  static_assert(ledger::StackRecord::capacity < std::uint64_t{1} << (64 - size_bits));

  ledger::Index stack;
  std::uint64_t bytes;

  [[nodiscard]] std::uint64_t packed() const { return std::uint64_t{stack} << size_bits | bytes; }
  static StackAndSize unpacked(std::uint64_t word) {
    return {static_cast<ledger::Index>(word >> size_bits), word & largest};
  }
};

}  // namespace clleak::layer
