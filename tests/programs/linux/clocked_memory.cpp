// Programs that own the clock, and print a log of what they hold. Each line of it has the time in
// microseconds, and then the bytes that each of three lines of code has from that time on.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <iostream>
#include <random>

#include "session.hpp"

namespace {

constexpr std::int64_t millisecond = 1000;
constexpr std::int64_t second = 1000 * millisecond;
constexpr std::int64_t mebibyte = 1 << 20;

std::int64_t microseconds = 0;

class Holdings {
 public:
  enum Line { base, scratch, late };

  // Each line has one buffer, or none for 0.
  void hold(Line line, std::int64_t bytes, std::int64_t then_wait) {
    if (buffers_.at(line) != nullptr) ok(clReleaseMemObject(buffers_.at(line)));
    buffers_.at(line) = bytes != 0 ? make(line, static_cast<size_t>(bytes)) : nullptr;
    bytes_.at(line) = bytes;
    std::cout << microseconds << ' ' << bytes_[0] << ' ' << bytes_[1] << ' ' << bytes_[2] << '\n';
    microseconds += then_wait;
  }

  void work(int commands, std::int64_t time_for_each) const {
    for (int i = 0; i < commands; ++i, microseconds += time_for_each) {
      session_.fill();
      ok(clFinish(session_.queue));
    }
  }

 private:
  [[nodiscard]] cl_mem make(Line line, size_t bytes) const {
    cl_context context = session_.context;
    if (line == base) return clCreateBuffer(context, 0, bytes, {}, {});     // at: base
    if (line == scratch) return clCreateBuffer(context, 0, bytes, {}, {});  // at: scratch
    return clCreateBuffer(context, 0, bytes, {}, {});                       // at: late
  }

  Session session_;
  std::array<cl_mem, 3> buffers_{};
  std::array<std::int64_t, 3> bytes_{};
};

}  // namespace

// The layer finds this before the C library's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)
    return static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  *time = {1000 + microseconds / second, microseconds % second * 1000};
  return 0;
}

// Spikes that are not the peak, releases with no call after them, and a phase after many calls.
SCENARIO(phases) {
  const std::int64_t unit = number("unit", mebibyte);
  Holdings holdings;
  holdings.hold(Holdings::base, 40 * unit, second);
  for (const int size : {200, 300, 100}) {
    holdings.hold(Holdings::scratch, size * unit, 200);
    holdings.hold(Holdings::scratch, 0, 2 * second);
  }
  holdings.work(5000, 10);
  holdings.hold(Holdings::base, 0, second);
  holdings.hold(Holdings::late, 150 * unit, 3 * second);
  holdings.hold(Holdings::late, 0, second);
}

// Far more cycles than the history has room for, with the buffer held for "percent" of each.
SCENARIO(cycles) {
  const std::int64_t percent = number("percent", 90);
  Holdings holdings;
  holdings.hold(Holdings::base, 40 * mebibyte, 0);
  for (int cycle = 0; cycle < 20000; ++cycle) {
    holdings.hold(Holdings::scratch, 100 * mebibyte, 67 * percent);
    holdings.hold(Holdings::scratch, 0, 67 * (100 - percent));
  }
  holdings.hold(Holdings::base, 0, 0);
}

// Hours of bursts and pauses. Now and then a line has a spike that is far above the rest.
SCENARIO(hours) {
  std::mt19937 dice(number("seed", 1));
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(dice()) % limit; };
  Holdings holdings;
  for (int burst = 0; burst < 60; ++burst) {
    for (int change = 0; change < 300; ++change) {
      holdings.hold(below(2) == 0 ? Holdings::base : Holdings::scratch, below(4) * 10 * mebibyte,
                    1 + below(change % 3 == 0 ? second : millisecond));
      if (change != 150 || burst % 5 != 0) continue;
      holdings.hold(Holdings::late, (100 + below(400)) * mebibyte, 200);
      holdings.hold(Holdings::late, 0, 1);
    }
    microseconds += below(600) * second;
  }
  holdings.hold(Holdings::base, 0, 1);
  holdings.hold(Holdings::scratch, 0, 1);
}
