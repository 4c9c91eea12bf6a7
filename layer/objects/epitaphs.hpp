#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "clleak/shared/ledger_layout.hpp"

namespace clleak::layer {

// Where recent objects were released, by their ticks. A kernel argument can outlast both its object
// and that object's address.
class Epitaphs {
 public:
  void write(const ledger::ObjectRecord& object) {
    slots_[object.tick % slots_.size()].store(object.tick * stacks + object.last_release,
                                              std::memory_order_relaxed);
  }

  // 0 if it has been forgotten.
  [[nodiscard]] ledger::Index last_release(std::uint64_t tick) const {
    const std::uint64_t slot = slots_[tick % slots_.size()].load(std::memory_order_relaxed);
    return slot / stacks == tick ? static_cast<ledger::Index>(slot % stacks) : 0;
  }

 private:
  static constexpr std::uint64_t stacks = ledger::StackRecord::capacity;

  std::array<std::atomic<std::uint64_t>, 4096> slots_{};
};

}  // namespace clleak::layer
