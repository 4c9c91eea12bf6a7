#include "common/platform/threads.hpp"

#include "common/platform/clock.hpp"
#include "common/platform/windows/win32.hpp"

// GCC's thread_local variables are found through a function that clears the last error. The
// linker's
// --wrap puts this in its place.
extern "C" void* real_address_of_thread_local(void*) __asm__("__real___emutls_get_address");
extern "C" void* address_of_thread_local(void* variable) __asm__("__wrap___emutls_get_address");
void* address_of_thread_local(void* variable) {
  const clleak::KeepErrno keep_errno;
  return real_address_of_thread_local(variable);
}

namespace clleak {

std::int64_t this_system::precise_clock() {
  LARGE_INTEGER count;
  LARGE_INTEGER each_second;
  ::QueryPerformanceCounter(&count);
  ::QueryPerformanceFrequency(&each_second);
  return count.QuadPart / each_second.QuadPart * nanoseconds_per_second +
         count.QuadPart % each_second.QuadPart * nanoseconds_per_second / each_second.QuadPart;
}

std::int64_t this_system::wall_clock() {
  FILETIME now;
  ::GetSystemTimeAsFileTime(&now);
  return nanoseconds_since_1970(now);
}

// Windows cancels no thread at a call.
NoCancellation::NoCancellation() = default;
// NOLINTNEXTLINE(modernize-use-equals-default): a default would belong in the header
NoCancellation::~NoCancellation() {}

void raise_trap() { ::DebugBreak(); }

void yield_to_other_threads() { ::SwitchToThread(); }

bool sleep_on_word(std::atomic<std::uint64_t>& word, std::uint64_t expected,
                   std::int64_t nanoseconds) {
  return ::WaitOnAddress(&word, &expected, sizeof expected,
                         static_cast<DWORD>(nanoseconds / 1'000'000)) != FALSE;
}

void wake_all_on_word(std::atomic<std::uint64_t>& word) { ::WakeByAddressAll(&word); }

// Sleep() lasts until the next tick, which may be 16 ms away.
void sleep_nanoseconds(std::int64_t length) {
  const KeepErrno keep_errno;
  constexpr DWORD high_resolution = 2;
  const UniqueFd timer =
      owning(::CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER from_now;
  from_now.QuadPart = -length / 100;
  if (timer &&
      ::SetWaitableTimer(handle_of(timer), &from_now, 0, nullptr, nullptr, FALSE) != FALSE) {
    ::WaitForSingleObject(handle_of(timer), INFINITE);
  } else {
    ::Sleep(static_cast<DWORD>((length + 999'999) / 1'000'000));
  }
}

}  // namespace clleak
