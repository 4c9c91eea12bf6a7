#pragma once

#include <cstdint>
#include <this_system/hot_calls.hpp>

namespace clleak {

inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

enum class Clock {
  precise,
  coarse,  // it may be much cheaper, and up to some milliseconds behind
};

// Since the machine started, so the same in every process.
inline std::int64_t monotonic_nanoseconds(Clock clock = Clock::precise) {
  return clock == Clock::precise ? this_system::precise_clock() : this_system::coarse_clock();
}

// Since 1970, and up to some milliseconds behind.
inline std::int64_t wall_clock_nanoseconds() { return this_system::wall_clock(); }

void sleep_nanoseconds(std::int64_t length);

inline void sleep_milliseconds(int length) { sleep_nanoseconds(length * std::int64_t{1'000'000}); }

}  // namespace clleak
