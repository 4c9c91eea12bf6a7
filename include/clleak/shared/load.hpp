// The part of the ledger that sums up unfinished work, for one queue or for all of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace clleak::ledger {

using Nanoseconds = std::uint64_t;  // since the ledger was opened

// Past these, unfinished work must show a bound.
inline constexpr std::uint64_t backlog_depth = 10'000;
inline constexpr std::uint64_t backlog_bytes = std::uint64_t{256} << 20;
// Held bytes have grown, and are not just large, once they came in this many rounds of an enqueue
// and a release.
inline constexpr std::uint64_t least_rounds = 4;
// The sum of all queues may lag behind each one by less than these.
inline constexpr std::uint64_t all_queues_step = 32;
inline constexpr std::uint64_t all_queues_byte_step = std::uint64_t{1} << 20;

// Resident bytes, without clleak's own.
struct Memory {
  std::uint64_t total;
  std::uint64_t anonymous;  // also without mapped files and shared memory
};

// One rise of a figure, up to the moment that it drains. A step is an enqueue or, for bytes, the
// releases that follow one.
struct Climb {
  std::uint64_t peak;
  std::uint64_t rising;  // steps until it last grew by a quarter
  std::uint64_t level;   // steps since then, with the figure still high
};

constexpr bool within_a_quarter(std::uint64_t one, std::uint64_t other) {
  return std::min(one, other) >= std::max(one, other) - std::max(one, other) / 4;
}

struct Gauge {
  std::uint64_t now;
  Climb current;
  Climb highest;  // of the drained climbs
  std::uint64_t second_highest;
  std::uint64_t kept_count;
  std::array<Climb, 16> kept;  // a ring of the drained climbs that came near the threshold

  [[nodiscard]] constexpr std::uint64_t peak() const {
    return std::max(current.peak, highest.peak);
  }

  // The highest climb stayed level for as long as it had taken to rise.
  [[nodiscard]] constexpr bool levelled_off() const {
    const Climb& top = current.peak >= highest.peak ? current : highest;
    return top.peak > 0 && top.level >= top.rising;
  }

  // Whether it has a ceiling of its own, however low.
  [[nodiscard]] constexpr bool is_steady() const {
    const std::uint64_t runner_up = std::max(second_highest, std::min(current.peak, highest.peak));
    return levelled_off() || (runner_up > 0 && within_a_quarter(runner_up, peak()));
  }
};

// The story of the worst climb. A memory figure is 0 if it was not read.
struct Episode {
  Nanoseconds start;
  Nanoseconds peak;
  Nanoseconds last_wait;   // before the peak; 0 if there was none
  std::uint64_t enqueued;  // from the start to the peak
  std::uint64_t finished;
  std::uint64_t flushes;  // ever, up to the peak
  std::uint64_t memory_before;
  std::uint64_t memory_at_peak;
  std::uint64_t memory_after;  // once no command was left
};

struct Load {
  std::uint64_t enqueued;
  std::uint64_t waits;  // times that the program waited for commands or saw one finish
  std::uint64_t flushes;
  Nanoseconds last_wait;
  Gauge depth;       // commands not known to have finished
  Gauge held_bytes;  // memory that the program has released and those commands still need
  // What those two would be if the device did nothing until the program waited. So they do not
  // depend on how fast it happens to be.
  Gauge lead;
  Gauge lead_bytes;
  Episode worst;

  // A queue that the program keeps in check has no part in a backlog that spans queues.
  [[nodiscard]] constexpr bool is_kept_in_check() const {
    return waits > 0 && lead.is_steady() && (lead_bytes.peak() == 0 || lead_bytes.is_steady());
  }
};

}  // namespace clleak::ledger
