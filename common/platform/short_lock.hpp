// The locks of the layer.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>  // for the guards that these locks are used with

#include "common/platform/inlining.hpp"
#include "common/platform/threads.hpp"

namespace clleak {

// A signal handler can interrupt the owner of a lock and never return, as when it calls exit(). A
// thread that waited for that lock would hang the program, so it gives up and throws this. It does
// so at once if it is the owner itself, and otherwise when its patience runs out.
struct Deadlock : std::exception {
  // It is long because an owner may only be waiting for a slow disk.
  static inline std::atomic<int> seconds_of_patience = 30;
  // Once one thread has given up, no other waits on.
  static inline std::atomic<bool> has_happened = false;
  // Called before the throw, if it is set.
  static inline std::atomic<void (*)()> handler = nullptr;
};

// A lock that is usually held for some nanoseconds. Then it is a spin lock, and costs one atomic
// operation where std::mutex costs two and two calls.
//
// No thread may spin while the owner is in the kernel. So the owner calls `stop_spinning` before it
// allocates or makes a system call, and from then until `unlock` this is an ordinary futex lock.
class ShortLock {
 public:
  // Throws Deadlock.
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
    std::uint64_t expected = 0;
    return state_.compare_exchange_strong(expected, this_thread_id(), std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }

  // For an owner that has not called `stop_spinning`.
  void unlock_briefly_held() { state_.store(0, std::memory_order_release); }

  void stop_spinning() {
    if (is_spin_lock()) state_.store(this_thread_id() | held_long, std::memory_order_relaxed);
  }

 private:
  // A thread's id is an aligned address, which leaves its lowest bits for these.
  static constexpr std::uint64_t held_long = 1;
  static constexpr std::uint64_t has_sleepers = 2;

  // Only the owner ever sets `held_long`, so the answer stays true for the owner.
  [[nodiscard]] bool is_spin_lock() const {
    return (state_.load(std::memory_order_relaxed) & held_long) == 0;
  }

  CLLEAK_RARE_PATH void wait();
  CLLEAK_SIDE_PATH void unlock_and_wake();

  std::atomic<std::uint64_t> state_ = 0;  // the owner's id and the two bits, or 0 if it is free
};

// In place of std::mutex, which would wait for ever.
class Mutex {
 public:
  void lock() {
    lock_.lock();
    lock_.stop_spinning();
  }
  void unlock() { lock_.unlock(); }

 private:
  ShortLock lock_;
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

// The way to something that a lock guards. It holds the lock as LongLockGuard does.
template <class Guarded>
class Locked : LongLockGuard {
 public:
  Locked(ShortLock& lock, Guarded& guarded) : LongLockGuard(lock), guarded_(guarded) {}

  Guarded* operator->() const { return &guarded_; }
  auto begin() const { return guarded_.begin(); }
  auto end() const { return guarded_.end(); }

 private:
  Guarded& guarded_;
};

}  // namespace clleak
