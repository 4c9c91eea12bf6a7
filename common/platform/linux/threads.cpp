#include "common/platform/threads.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <climits>

#include "common/platform/clock.hpp"
#include "common/platform/linux/signal_masks.hpp"

namespace clleak {

static_assert(std::endian::native == std::endian::little, "a futex is the word's first half");

NoCancellation::NoCancellation() { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_); }

NoCancellation::~NoCancellation() { ::pthread_setcancelstate(saved_, nullptr); }

void raise_trap() {
  const NoSignals restores_the_mask;
  const std::uint64_t trap = NoSignals::bit_of(SIGTRAP);
  ::syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &trap, nullptr, sizeof trap);
  static_cast<void>(std::raise(SIGTRAP));
}

void yield_to_other_threads() { ::sched_yield(); }

bool sleep_on_word(std::atomic<std::uint64_t>& word, std::uint64_t expected,
                   std::int64_t nanoseconds) {
  const timespec timeout{nanoseconds / nanoseconds_per_second,
                         nanoseconds % nanoseconds_per_second};
  return ::syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, static_cast<std::uint32_t>(expected),
                   &timeout) == 0 ||
         errno != ETIMEDOUT;
}

void wake_all_on_word(std::atomic<std::uint64_t>& word) {
  ::syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

// nanosleep() is a cancellation point, and a sandbox may kill for it.
void sleep_nanoseconds(std::int64_t length) {
  std::atomic<std::uint64_t> unchanging = 0;
  sleep_on_word(unchanging, 0, length);
}

}  // namespace clleak
