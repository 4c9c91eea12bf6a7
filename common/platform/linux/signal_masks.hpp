#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <string>

#include "common/platform/threads.hpp"

namespace clleak {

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

// From now on, a request to stop ends this process with that message on stderr. `blocked` is the
// mask that the process started with: what was blocked or ignored then stays so.
void allow_interruption_unless(const sigset_t& blocked, std::string message);

}  // namespace clleak
