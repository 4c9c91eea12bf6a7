// The calling thread, and scope guards that keep the layer's own work from showing in it.
#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>

namespace clleak {

// Differs between threads that are alive at once. It is the register behind pthread_self, and is
// read with no call.
inline std::uint64_t this_thread_id() {
  return reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
}

class ScopeGuard {
 public:
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;

 protected:
  ScopeGuard() = default;
  ~ScopeGuard() = default;
};

class KeepErrno : ScopeGuard {
 public:
  KeepErrno() = default;
  ~KeepErrno() { own_errno() = saved_; }

 private:
  // `errno` calls into the C library, which every hook would pay for twice. That library's
  // thread-local data lies at the same distance from the thread pointer in every thread.
  static int& own_errno() {
    return *reinterpret_cast<int*>(static_cast<char*>(__builtin_thread_pointer()) + errno_offset);
  }
  static inline const auto errno_offset =
      static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(&errno) - this_thread_id());

  int saved_ = own_errno();
};

// open, read, write and close are cancellation points; the OpenCL call around them may not be.
class NoCancellation : ScopeGuard {
 public:
  NoCancellation() { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_); }
  ~NoCancellation() { ::pthread_setcancelstate(saved_, nullptr); }

 private:
  int saved_ = 0;
};

// It uses the kernel's set of 8 bytes. The C library's sets would take 400 bytes of stack.
class NoSignals : ScopeGuard {
 public:
  static constexpr std::uint64_t bit_of(int signal) { return std::uint64_t{1} << (signal - 1); }

  // `spared` has the bits of signals to leave as they are.
  explicit NoSignals(std::uint64_t spared = 0) {
    // glibc needs these two to cancel a thread and to change the user.
    const std::uint64_t blocked = ~(spared | bit_of(32) | bit_of(33));
    ::syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &saved_, sizeof saved_);
  }
  ~NoSignals() { ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &saved_, nullptr, sizeof saved_); }

 private:
  std::uint64_t saved_ = 0;
};

// Stops the calling thread in its debugger, even if it blocks signals. With none, the process dies.
inline void raise_trap() {
  const NoSignals restores_the_mask;
  const std::uint64_t trap = NoSignals::bit_of(SIGTRAP);
  ::syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &trap, nullptr, sizeof trap);
  static_cast<void>(std::raise(SIGTRAP));
}

}  // namespace clleak
