// What the layer asks of the system in nearly every call, and so has to be inlined. The headers of
// common/platform say what each is for.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <ctime>

namespace clleak::this_system {

// It is the register behind pthread_self.
inline std::uint64_t thread_id() {
  return reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
}

class LastError {
 public:
  void restore() const { own_errno() = saved_; }

 private:
  // `errno` calls into the C library, which every hook would pay for twice. That library's
  // thread-local data lies at the same distance from the thread pointer in every thread.
  static int& own_errno() {
    return *reinterpret_cast<int*>(static_cast<char*>(__builtin_thread_pointer()) + errno_offset);
  }
  static inline const auto errno_offset =
      static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(&errno) - thread_id());

  int saved_ = own_errno();
};

inline std::int64_t nanoseconds_on(clockid_t clock) {
  timespec now;  // not zeroed, for speed
  ::clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

inline std::int64_t precise_clock() { return nanoseconds_on(CLOCK_MONOTONIC); }
inline std::int64_t coarse_clock() { return nanoseconds_on(CLOCK_MONOTONIC_COARSE); }
inline std::int64_t wall_clock() { return nanoseconds_on(CLOCK_REALTIME_COARSE); }

// Other threads run on until the last destructor has returned.
constexpr bool is_about_to_kill_threads() { return false; }
constexpr bool has_killed_threads() { return false; }

}  // namespace clleak::this_system

#define CLLEAK_SYSTEMS_FRAME reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))
