#pragma once

#include <cstdint>

namespace clleak::ledger {

using Index = std::uint32_t;  // of a record in its table; 0 means "none"

// Identifies a command: its queue's record, and its number on that queue. The numbers run on when
// the record is reused, so a late callback can never retire another queue's command. An id fits in
// a pointer, so it can be a callback's user data.
class CommandId {
 public:
  constexpr CommandId() = default;

  constexpr CommandId(Index queue, std::uint64_t number)
      : bits_(std::uint64_t{queue} << number_bits | number) {}

  // A pending user event is like a command that is on no queue.
  static constexpr CommandId for_user_event(std::uint64_t call_number) { return {0, call_number}; }
  [[nodiscard]] constexpr bool is_user_event() const { return bits_ != 0 && queue() == 0; }

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr Index queue() const { return static_cast<Index>(bits_ >> number_bits); }
  [[nodiscard]] constexpr std::uint64_t number() const {
    return bits_ & ((std::uint64_t{1} << number_bits) - 1);
  }
  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr bool operator==(const CommandId&) const = default;

  static constexpr unsigned queue_bits = 16;

 private:
  static constexpr unsigned number_bits = 64 - queue_bits;

  std::uint64_t bits_ = 0;
};

}  // namespace clleak::ledger
