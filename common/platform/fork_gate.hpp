// Keeps fork() from copying the process while one of its threads has the dynamic linker's list
// locked. glibc does not free that lock in the child, whose next dlopen would hang.
#pragma once

#include <atomic>

#include "common/platform/clock.hpp"
#include "common/platform/process_exit.hpp"
#include "common/platform/threads.hpp"

namespace clleak {

// Have one around whatever lists modules or unwinds.
//
// Neither side waits for more than a second. The program's own fork handler may want a mutex that
// the other thread holds around its OpenCL call, and that must not become a deadlock.
class HoldOffFork : ScopeGuard {
 public:
  // What to do if a fork is under way already.
  enum class IfForking { wait, go_without };

  explicit HoldOffFork(IfForking choice) {
    for (int step = 0;; ++step) {
      ++holders;
      if (forks == 0 || step == steps) break;
      --holders;
      if (choice == IfForking::go_without) return;
      sleep_nanoseconds(nanoseconds_per_second / steps);
    }
    holds_ = true;
  }
  ~HoldOffFork() {
    if (holds_) --holders;
  }

  explicit operator bool() const { return holds_; }

  // Call it once.
  static void install() {
    const auto before = [] {
      const KeepErrno keep_errno;
      ++forks;
      for (int step = 0; step < steps && holders > 0; ++step)
        sleep_nanoseconds(nanoseconds_per_second / steps);
    };
    const auto in_parent = [] { --forks; };
    const auto in_child = [] { forks = holders = 0; };
    call_around_fork(before, in_parent, in_child);
  }

 private:
  static constexpr int steps = 5000;
  static inline std::atomic<int> holders = 0;
  static inline std::atomic<int> forks = 0;

  bool holds_ = false;
};

}  // namespace clleak
