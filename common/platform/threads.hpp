// The calling thread, and scope guards that keep the layer's own work from showing in it.
#pragma once

#include <atomic>
#include <cstdint>
#include <this_system/hot_calls.hpp>

namespace clleak {

// Differs between threads that are alive at once. It is an aligned address, and takes no call.
inline std::uint64_t this_thread_id() { return this_system::thread_id(); }

class ScopeGuard {
 public:
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;

 protected:
  ScopeGuard() = default;
  ~ScopeGuard() = default;
};

// On Windows it also keeps what GetLastError gives.
class KeepErrno : ScopeGuard {
 public:
  KeepErrno() = default;
  ~KeepErrno() { saved_.restore(); }

 private:
  this_system::LastError saved_;
};

// open, read, write and close are cancellation points; the OpenCL call around them may not be.
class NoCancellation : ScopeGuard {
 public:
  NoCancellation();
  ~NoCancellation();

 private:
  [[maybe_unused]] int saved_ = 0;
};

// Stops the calling thread in its debugger, even if it blocks signals. With none, the process dies.
void raise_trap();

void yield_to_other_threads();
// Sleeps if the word's lower half has that of `expected`. Returns false if the time ran out.
bool sleep_on_word(std::atomic<std::uint64_t>& word, std::uint64_t expected,
                   std::int64_t nanoseconds);
void wake_all_on_word(std::atomic<std::uint64_t>& word);

}  // namespace clleak
