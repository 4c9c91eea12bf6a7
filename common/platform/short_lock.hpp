#pragma once

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

#include "common/platform/inlining.hpp"
#include "common/platform/threads.hpp"

namespace clleak {

// A spin lock for work of some nanoseconds. It costs one atomic operation, where std::mutex costs
// two and two calls.
class ShortLock {
 public:
  void lock() {
    if (taken_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait();
  }
  void unlock() { taken_.store(false, std::memory_order_release); }

 private:
  CLLEAK_SIDE_PATH void wait() {
    constexpr int spins = 2000;
    constexpr int yields = 20;
    const KeepErrno keep_errno;
    for (long tries = 0;
         taken_.load(std::memory_order_relaxed) || taken_.exchange(true, std::memory_order_acquire);
         ++tries) {
      if (tries < spins) continue;
      // Yielding would never let an owner of lower priority run, so it sleeps in the end. That is a
      // raw system call, because nanosleep() is a cancellation point.
      const timespec pause{0, 50'000};
      tries < spins + yields ? ::sched_yield() : ::syscall(SYS_nanosleep, &pause, nullptr);
    }
  }

  std::atomic<bool> taken_ = false;
};

}  // namespace clleak
