// Memory that threads, or processes that share a file, use with no lock. The processor must keep
// its order as well as the compiler. On x86-64 the fences cost no instruction.
#pragma once

#include <atomic>
#include <cstdint>

namespace clleak {

// GCC warns that ThreadSanitizer ignores a fence. It cannot see the other process anyway.
#ifdef __SANITIZE_THREAD__
inline void memory_fence(std::memory_order order) { std::atomic_signal_fence(order); }
#else
inline void memory_fence(std::memory_order order) { std::atomic_thread_fence(order); }
#endif

// No store after it is seen before one that precedes it.
inline void order_stores() { memory_fence(std::memory_order_release); }

// No load after it is made before one that precedes it.
inline void order_loads() { memory_fence(std::memory_order_acquire); }

// Adds to a counter that only this thread writes, while others may read it. On x86-64 that takes
// one instruction, but compilers make three of an atomic load and store.
inline void add_as_sole_writer(std::uint64_t& counter, std::uint64_t change) {
#if defined(__x86_64__)
  asm("addq %1, %0" : "+m"(counter) : "er"(change) : "cc");
#else
  const std::atomic_ref shared(counter);
  shared.store(shared.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
#endif
}

}  // namespace clleak
