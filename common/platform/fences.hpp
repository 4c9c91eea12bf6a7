// Memory order between processes that share a file, which the processor must keep as well as the
// compiler. On x86-64 these cost no instruction.
#pragma once

#include <atomic>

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

}  // namespace clleak
