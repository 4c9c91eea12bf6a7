#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "common/ledger/layout.hpp"

namespace clleak::layer {

// The stack of the last release of recent objects, by the calls that created them. A kernel
// argument can outlast its object and the object's record, but the report must show that release.
class LastReleases {
 public:
  void write(std::uint64_t call_number, ledger::Index last_release) {
    slots_[call_number % slots_.size()].store(call_number * stacks + last_release,
                                              std::memory_order_relaxed);
  }

  // 0 if it has been forgotten.
  [[nodiscard]] ledger::Index last_release(std::uint64_t call_number) const {
    const std::uint64_t slot = slots_[call_number % slots_.size()].load(std::memory_order_relaxed);
    return slot / stacks == call_number ? static_cast<ledger::Index>(slot % stacks) : 0;
  }

 private:
  static constexpr std::uint64_t stacks = ledger::StackRecord::capacity;

  std::array<std::atomic<std::uint64_t>, 4096> slots_{};
};

}  // namespace clleak::layer
