#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

#include "common/platform/inlining.hpp"
#include "common/platform/threads.hpp"

namespace clleak {

// A lock that is usually held for some nanoseconds. Then it is a spin lock, and costs one atomic
// operation where std::mutex costs two and two calls.
//
// No thread may spin while the owner is in the kernel. So the owner calls `stop_spinning` before it
// allocates or makes a system call, and from then until `unlock` this is an ordinary futex lock.
class ShortLock {
 public:
  void lock() {
    if (!try_lock()) [[unlikely]]
      wait();
  }

  void unlock() {
    if (is_spin_lock()) [[likely]] {
      unlock_briefly_held();
    } else {
      unlock_and_wake();
    }
  }

  bool try_lock() {
    State expected = State::free;
    return state_.compare_exchange_strong(expected, State::held_briefly, std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }

  // For an owner that has not called `stop_spinning`.
  void unlock_briefly_held() { state_.store(State::free, std::memory_order_release); }

  void stop_spinning() {
    if (is_spin_lock()) state_.store(State::held_long, std::memory_order_relaxed);
  }

 private:
  enum class State : std::uint32_t { free, held_briefly, held_long, held_with_sleepers };

  // Only the owner ever changes `held_briefly`, so the answer stays true for the owner.
  [[nodiscard]] bool is_spin_lock() const {
    return state_.load(std::memory_order_relaxed) == State::held_briefly;
  }

  CLLEAK_RARE_PATH void wait() {
    const KeepErrno keep_errno;
    for (long tries = 0;; ++tries) {
      State seen = state_.load(std::memory_order_relaxed);
      if (seen == State::free) {
        if (try_lock()) return;
      } else if (seen == State::held_briefly) {
        let_owner_run(tries);
      } else if (state_.compare_exchange_strong(seen, State::held_with_sleepers)) {
        ::syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, State::held_with_sleepers, nullptr);
      }
    }
  }

  // The owner may have been preempted. Yielding would never let one of lower priority run, so it
  // sleeps in the end. That is a raw system call, because nanosleep() is a cancellation point.
  static void let_owner_run(long tries) {
    constexpr int spins = 2000;
    constexpr int yields = 20;
    if (tries < spins) return;
    const timespec pause{0, 50'000};
    tries < spins + yields ? ::sched_yield() : ::syscall(SYS_nanosleep, &pause, nullptr);
  }

  CLLEAK_SIDE_PATH void unlock_and_wake() {
    if (state_.exchange(State::free, std::memory_order_release) == State::held_with_sleepers)
      ::syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  std::atomic<State> state_ = State::free;
};

// Holds the lock for work that never allocates and makes no system call.
class BriefLockGuard : ScopeGuard {
 public:
  explicit BriefLockGuard(ShortLock& lock) : lock_(lock) { lock_.lock(); }
  ~BriefLockGuard() { lock_.unlock_briefly_held(); }

 private:
  ShortLock& lock_;
};

// Holds the lock for work that may allocate or make a system call.
class LongLockGuard : ScopeGuard {
 public:
  explicit LongLockGuard(ShortLock& lock) : lock_(lock) {
    lock_.lock();
    lock_.stop_spinning();
  }
  ~LongLockGuard() { lock_.unlock(); }

 private:
  ShortLock& lock_;
};

}  // namespace clleak
