// Memory that threads, or processes that share a file, use with no lock. The processor must keep
// its order as well as the compiler. On x86-64 the fences cost no instruction.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <type_traits>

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

// Likewise for a store. Such stores keep their order, and on x86-64 a constant needs no register.
template <class Value>
__attribute__((always_inline)) inline void store_as_sole_writer(Value& field, Value value) {
#if defined(__x86_64__)
  using Bits =
      std::conditional_t<sizeof value == 1, std::uint8_t,
                         std::conditional_t<sizeof value == 4, std::uint32_t, std::uint64_t>>;
  const auto bits = std::bit_cast<Bits>(value);
  if constexpr (sizeof bits == 1) {
    asm volatile("movb %1, %0" : "=m"(field) : "iq"(bits));
  } else if constexpr (sizeof bits == 4) {
    asm volatile("movl %1, %0" : "=m"(field) : "ir"(bits));
  } else {
    asm volatile("movq %1, %0" : "=m"(field) : "er"(bits));
  }
#else
  std::atomic_ref(field).store(value, std::memory_order_release);
#endif
}

}  // namespace clleak
