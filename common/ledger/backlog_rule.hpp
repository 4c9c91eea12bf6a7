// When unfinished work is too much. The layer's live warning applies this rule to the present
// figure. The report applies it to the peak, and then excuses a queue that has shown a bound.
//
// Every unfinished command takes driver memory, and holds the memory objects that it uses even
// after the program has released them. So a loop that enqueues faster than the device runs, and
// never waits, grows without bound although it releases everything.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/ledger/load.hpp"

namespace clleak::ledger {

// Markers and barriers count as commands. This is a heuristic: a correct program that enqueues one
// batch of well over this many, and then waits, is reported.
inline constexpr std::uint64_t backlog_depth = 10'000;
// A command holds what it transfers or maps, and what was bound to its kernel at the launch. A
// sub-buffer stands for its parent. A command that has failed holds nothing.
inline constexpr std::uint64_t backlog_bytes = std::uint64_t{256} << 20;
// From here up to `backlog_bytes`, a backlog is a warning.
inline constexpr std::uint64_t small_backlog_bytes = std::uint64_t{64} << 20;

enum class Measure { commands, bytes };

// The rule for one measure: unfinished commands, or the released memory that they hold.
struct BacklogRule {
  Measure measure = Measure::commands;
  std::optional<std::uint64_t> users_limit{};

  [[nodiscard]] constexpr std::uint64_t default_threshold() const {
    return measure == Measure::bytes ? backlog_bytes : backlog_depth;
  }
  [[nodiscard]] constexpr std::uint64_t threshold() const {
    return users_limit.value_or(default_threshold());
  }

  // While the program is less far ahead of its waits than this, the layer asks the driver nothing.
  [[nodiscard]] constexpr std::uint64_t quiet_lead() const {
    const std::uint64_t usual = measure == Measure::bytes ? std::uint64_t{32} << 20 : 1024;
    return users_limit ? std::min(usual, *users_limit / 2) : usual;
  }

  [[nodiscard]] constexpr std::uint64_t of(const Work& work) const {
    return measure == Measure::bytes ? work.bytes : work.commands;
  }
  [[nodiscard]] constexpr const Gauge& unfinished(const Load& load) const {
    return measure == Measure::bytes ? load.held_bytes : load.depth;
  }
  [[nodiscard]] constexpr const Gauge& unwaited(const Load& load) const {
    return measure == Measure::bytes ? load.unwaited_bytes : load.unwaited;
  }

  // A user's limit is for each queue alone, and for all the threads on it together.
  [[nodiscard]] constexpr bool adds_up_queues() const { return !users_limit; }

  // Threads that each wait in time may pass the threshold between them, and yet none can run away.
  // So 16 threads that share a queue, and each call clFinish every 1,000 commands, are no backlog.
  [[nodiscard]] constexpr bool has_runaway_thread(const Load& load) const {
    return users_limit || of(load.peak_lead) > threshold();
  }

  // Held bytes must have built up over several rounds of an enqueue and a release at one line. Five
  // frames of 80 MiB, each released while its kernel waits, are a backlog. One model of 1 GiB that
  // is released while a kernel uses it is not.
  [[nodiscard]] constexpr bool has_built_up(std::uint64_t rounds) const {
    constexpr std::uint64_t least_rounds = 4;
    return users_limit || measure == Measure::commands || rounds >= least_rounds;
  }

  [[nodiscard]] constexpr bool is_passed_by(std::uint64_t figure, std::uint64_t rounds) const {
    return figure > threshold() && has_built_up(rounds);
  }
};

struct BacklogRules {
  BacklogRule commands{Measure::commands};
  BacklogRule bytes{Measure::bytes};
};

}  // namespace clleak::ledger
