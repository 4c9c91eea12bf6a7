#pragma once

#include <cstdint>

#include "clleak/shared/ledger_layout.hpp"

namespace clleak::layer {

// Names a command for good: its queue's record and its number there. Numbers run on when the record
// is reused, so a late callback can never retire another queue's command. It fits in a pointer.
class Ticket {
 public:
  constexpr Ticket() = default;
  constexpr explicit Ticket(std::uint64_t bits) : bits_(bits) {}
  constexpr Ticket(ledger::Index queue, std::uint64_t number)
      : bits_(std::uint64_t{queue} << number_bits | number) {}

  // A pending user event is on no queue.
  static constexpr Ticket for_user_event(std::uint64_t tick) { return {0, tick}; }
  [[nodiscard]] constexpr bool is_user_event() const { return bits_ != 0 && queue() == 0; }

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr ledger::Index queue() const {
    return static_cast<ledger::Index>(bits_ >> number_bits);
  }
  [[nodiscard]] constexpr std::uint64_t number() const {
    return bits_ & ((std::uint64_t{1} << number_bits) - 1);
  }
  constexpr explicit operator bool() const { return bits_ != 0; }

 private:
  static constexpr unsigned number_bits = 48;
  static_assert(ledger::QueueRecord::capacity <= std::uint64_t{1} << (64 - number_bits));

  std::uint64_t bits_ = 0;
};

}  // namespace clleak::layer
