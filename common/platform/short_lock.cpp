#include "common/platform/short_lock.hpp"

#include <algorithm>
#include <utility>

#include "common/platform/clock.hpp"
#include "common/platform/process_exit.hpp"
#include "common/platform/sandbox.hpp"

namespace clleak {
namespace {

[[noreturn]] void give_up_waiting() {
  Deadlock::has_happened = true;
  if (void (*handler)() = Deadlock::handler) handler();
  throw Deadlock();
}

}  // namespace

void ShortLock::wait() {
  const KeepErrno keep_errno;
  constexpr int spins = 2000;
  constexpr int yields = 20;
  constexpr std::int64_t shortest_sleep = 50'000;
  constexpr std::int64_t longest_sleep = nanoseconds_per_second / 10;
  // The sleeps are added up. A clock would also count the time for which the job was stopped.
  std::int64_t slept = 0;
  std::uint64_t last_owner = 0;
  for (long tries = 0;; ++tries) {
    std::uint64_t seen = state_.load(std::memory_order_relaxed);
    if (seen == 0) {
      if (try_lock()) return;
      continue;
    }
    const bool may_spin = (seen & held_long) == 0;
    if (may_spin && tries < spins) continue;

    const std::uint64_t owner = seen & ~(held_long | has_sleepers);
    if (std::exchange(last_owner, owner) != owner) slept = 0;
    if (owner == this_thread_id() || Deadlock::has_happened || other_threads_are_gone() ||
        slept >= Deadlock::seconds_of_patience * nanoseconds_per_second)
      give_up_waiting();

    if (may_spin && tries < spins + yields && !was_sandboxed()) {
      yield_to_other_threads();
    } else if (may_spin) {  // yielding would never let a preempted owner of lower priority run
      const std::int64_t pause = std::clamp(slept / 8, shortest_sleep, longest_sleep);
      sleep_nanoseconds(pause);
      slept += pause;
    } else if (state_.compare_exchange_strong(seen, seen | has_sleepers)) {
      if (!sleep_on_word(state_, seen | has_sleepers, longest_sleep)) slept += longest_sleep;
    }
  }
}

void ShortLock::unlock_and_wake() {
  if ((state_.exchange(0, std::memory_order_release) & has_sleepers) != 0) wake_all_on_word(state_);
}

}  // namespace clleak
