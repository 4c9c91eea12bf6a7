#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

namespace clleak {

inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

enum class Clock : clockid_t {
  precise = CLOCK_MONOTONIC,
  coarse = CLOCK_MONOTONIC_COARSE,  // much cheaper, and up to some milliseconds behind
};

inline std::int64_t nanoseconds_on(clockid_t clock) {
  timespec now;  // not zeroed, for speed
  ::clock_gettime(clock, &now);
  return now.tv_sec * nanoseconds_per_second + now.tv_nsec;
}

// Since the machine started, so the same in every process.
inline std::int64_t monotonic_nanoseconds(Clock clock = Clock::precise) {
  return nanoseconds_on(static_cast<clockid_t>(clock));
}

// Since 1970, and up to some milliseconds behind.
inline std::int64_t wall_clock_nanoseconds() { return nanoseconds_on(CLOCK_REALTIME_COARSE); }

// It waits on a futex that nobody wakes. nanosleep() is a cancellation point, and a sandbox may
// kill for it.
inline void sleep_nanoseconds(std::int64_t length) {
  const timespec pause{length / nanoseconds_per_second, length % nanoseconds_per_second};
  const std::uint32_t unchanging = 0;
  ::syscall(SYS_futex, &unchanging, FUTEX_WAIT_PRIVATE, unchanging, &pause);
}

inline void sleep_milliseconds(int length) { sleep_nanoseconds(length * std::int64_t{1'000'000}); }

}  // namespace clleak
