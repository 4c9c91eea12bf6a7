// Memory that threads, or processes that share a file, use with no lock. The processor must keep
// its order as well as the compiler. On x86-64 the fences cost no instruction.
#pragma once

#include <atomic>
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

// Likewise for these two, which also keep their order.
template <class Number>
inline void store_as_sole_writer(Number& field, Number value) {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
  const_cast<volatile Number&>(field) = value;
#else
  std::atomic_ref(field).store(value, std::memory_order_release);
#endif
}

inline void set_bits_as_sole_writer(std::uint32_t& field, std::uint32_t bits) {
#if defined(__x86_64__)
  asm volatile("orl %1, %0" : "+m"(field) : "ir"(bits) : "cc");
#else
  store_as_sole_writer(field, std::atomic_ref(field).load(std::memory_order_relaxed) | bits);
#endif
}

// These compare what other threads may write, with no order. Compilers would load it first.
template <class Word>  // a std::uint64_t, or an atomic one
inline bool equals_now(Word& field, std::uint64_t value) {
  static_assert(sizeof field == sizeof value);
#if defined(__x86_64__)
  bool is_equal = false;
  asm volatile("cmpq %2, %1" : "=@ccz"(is_equal) : "m"(field), "er"(value));
  return is_equal;
#else
  if constexpr (std::is_integral_v<Word>) {
    return std::atomic_ref(field).load(std::memory_order_relaxed) == value;
  } else {
    return field.load(std::memory_order_relaxed) == value;
  }
#endif
}

inline bool is_set_now(const std::atomic<bool>& flag) {
#if defined(__x86_64__)
  bool is_set = false;
  asm volatile("cmpb $0, %1" : "=@ccnz"(is_set) : "m"(flag));
  return is_set;
#else
  return flag.load(std::memory_order_relaxed);
#endif
}

}  // namespace clleak
