#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layer/ledger/moment_writer.hpp"

namespace clleak::layer {

// Which stack had how much memory, and when, in a fixed size.
//
// Time is cut into equal stretches. Of the levels that begin in one stretch, two are kept: the
// highest, so that no spike is lost, and the last, which holds until the next change however far
// off that is. When the room is used up, the stretches become twice as long. The last level is the
// one that a clock's tick would find, so memory that comes and goes many times in a stretch still
// shows for the right share of the time.
//
// The caller provides the lock. Nothing here uses malloc.
class MemoryHistory {
 public:
  static constexpr std::size_t most_moments = 1024;
  // A record has 13 holdings, so there is room for fewer moments if over 26 stacks hold memory.
  static constexpr std::size_t most_records = 2048;
  static constexpr std::size_t most_holdings = 500;  // of one moment

  explicit MemoryHistory(LedgerWriter& ledger)
      : ledger_(ledger), open_(ledger.header().open_stretch) {
    open_.length_bits = 10;
  }

  // Whether `begin_change` will write records, and so may make a system call.
  [[nodiscard]] bool ends_stretch(ledger::Nanoseconds time) const {
    return open_.stretch_at(time) > open_.stretch_at(open_.now.from);
  }

  // A change is one call of the first, one of the second before each share changes, and one of the
  // third.
  void begin_change(ledger::Nanoseconds time);
  void save_high(Index stack, ledger::MemoryShare& share);
  void end_change(std::uint64_t bytes, std::uint64_t held_bytes);

 private:
  void close_stretch();
  template <class AmountOf>
  void keep(const ledger::MemoryLevel& level, AmountOf amount_of);
  void double_the_stretches();

  LedgerWriter& ledger_;
  ledger::OpenStretch& open_;
  ledger::Nanoseconds time_of_change_ = 0;
  bool has_high_ = false;
  bool high_is_now_ = false;
  MomentWriter writer_{ledger_, ledger::MomentRecord::Role::history};
  std::size_t moment_count_ = 0;
  std::array<Index, most_moments> moments_{};  // oldest first
  std::array<ledger::Holding, most_holdings + 1> largest_{};
  // A bit for each stack that may have memory. A large program has far more that make none.
  std::array<std::uint64_t, ledger::StackRecord::capacity / 64> holders_{};
};

}  // namespace clleak::layer
