// The part of the ledger that sums up unfinished work, for one queue or for all of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace clleak::ledger {

using Nanoseconds = std::uint64_t;  // since the ledger was opened

// A queue updates the sum of all queues only when one of its figures has moved by this much.
inline constexpr std::uint64_t all_queues_step = 32;
inline constexpr std::uint64_t all_queues_byte_step = std::uint64_t{1} << 20;

// Some commands, and the memory that they hold although the program has released it.
struct Work {
  std::uint64_t commands;
  std::uint64_t bytes;

  constexpr Work& operator+=(const Work& other) {
    commands += other.commands;
    bytes += other.bytes;
    return *this;
  }

  constexpr Work& operator-=(const Work& other) {
    commands -= other.commands;
    bytes -= other.bytes;
    return *this;
  }

  // Each figure becomes the higher of the two.
  constexpr void raise_to(const Work& other) {
    commands = std::max(commands, other.commands);
    bytes = std::max(bytes, other.bytes);
  }
};

// One rise of a figure, until it falls to a tenth of its peak. Its length is counted in steps: a
// step is an enqueue or, for bytes, the releases that follow an enqueue.
struct Burst {
  std::uint64_t peak;
  std::uint64_t rising;  // steps until it last grew by a quarter
  std::uint64_t level;   // steps since then, with the figure still high
};

constexpr bool within_a_quarter(std::uint64_t one, std::uint64_t other) {
  return std::min(one, other) >= std::max(one, other) - std::max(one, other) / 4;
}

// A figure, and a summary of its bursts. `now` is always exact. While it only rises, the summary
// may be a few dozen commands behind.
struct Gauge {
  std::uint64_t now;
  Burst current;
  Burst highest;  // of the drained bursts
  std::uint64_t second_highest;
  std::uint64_t kept_count;
  std::array<Burst, 16> kept;  // a ring of the drained bursts that came near the threshold

  [[nodiscard]] constexpr std::uint64_t peak() const {
    return std::max({now, current.peak, highest.peak});
  }

  // The highest burst stayed level for as long as it had taken to rise. Level means at half its
  // height or more, without growing by another quarter. An example is a depth of 12,000 after
  // 12,000 enqueues that then stays between 8,000 and 12,000 for 12,000 more.
  [[nodiscard]] constexpr bool levelled_off() const {
    const Burst& top = current.peak >= highest.peak ? current : highest;
    return top.peak > 0 && top.level >= top.rising;
  }

  // Whether it levelled off, or its two highest bursts were alike, however low they were.
  [[nodiscard]] constexpr bool is_steady() const {
    const std::uint64_t runner_up = std::max(second_highest, std::min(current.peak, highest.peak));
    return levelled_off() || (runner_up > 0 && within_a_quarter(runner_up, peak()));
  }
};

// What happened during the highest burst. A memory figure is 0 if it was not read.
struct WorstBurst {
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
  // The same two for the commands that the program has not waited for, finished or not. These do
  // not depend on the speed of the device.
  Gauge unwaited;
  Gauge unwaited_bytes;
  // The share of `depth` and `held_bytes` that is known to be unfinished.
  Work proven;
  Work peak_proven;
  // The furthest that one thread has been ahead of the program's waits. Threads that have never
  // waited count as one.
  Work peak_lead;
  WorstBurst worst;

  // If so, the queue has no part in a backlog that is spread over several queues.
  [[nodiscard]] constexpr bool is_bounded_by_waits() const {
    return waits > 0 && unwaited.is_steady() &&
           (unwaited_bytes.peak() == 0 || unwaited_bytes.is_steady());
  }
};

}  // namespace clleak::ledger
