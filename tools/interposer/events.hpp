// Picks the samples, and tells the listener. The usual allocation costs a subtraction and a look at
// its mark, and the usual free only the latter.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "common/heap/interposer.hpp"
#include "common/platform/inlining.hpp"
#include "tools/interposer/next.hpp"

// The heap::Caller of the function that it stands in.
#define CLLEAK_CALLER(function)                                              \
  clleak::heap::Caller {                                                     \
    function, reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)), \
        reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))         \
  }

namespace clleak::interposer {

// With any other model, a thread's first use of it could call malloc.
inline constinit thread_local heap::Thread this_thread __attribute__((tls_model("initial-exec"))){};
inline constinit heap::Marks marks;
extern constinit heap::Interposer shared CLLEAK_INTERPOSES(CLLEAK_INTERPOSER_SYMBOL);

// Null in a forked child, and once the layer has stopped.
heap::Listener* current_listener();

template <class Work>
void tell_listener(Work work) {
  if (this_thread.is_busy) return;
  const int error = errno;
  this_thread.is_busy = true;
  if (heap::Listener* listener = current_listener()) work(*listener);
  this_thread.is_busy = false;
  errno = error;
}

// The calls that an allocator makes by itself are not followed: its memory counts as its blocks.
template <class Work>
CLLEAK_ALWAYS_INLINE auto in_allocator(Work work) {
  struct Busy {
    bool was_busy = this_thread.is_busy;
    Busy() { this_thread.is_busy = true; }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { this_thread.is_busy = was_busy; }
  };
  const Next& allocator = next();
  const Busy busy;
  return work(allocator);
}

CLLEAK_SIDE_PATH void note_allocation(const heap::Caller& caller, void* block, std::size_t bytes);
CLLEAK_SIDE_PATH void note_free(const heap::Caller& caller, void* block);

// Returns the block. If a new one has a mark, an older one there may have been freed unseen.
CLLEAK_ALWAYS_INLINE void* after_allocation(const heap::Caller& caller, void* block,
                                            std::size_t bytes) {
  if (block == nullptr || this_thread.is_busy) return block;
  this_thread.until_sample -= static_cast<std::int64_t>(bytes);
  if (this_thread.until_sample < 0 || bytes >= heap::usual_interval ||
      marks.may_have(reinterpret_cast<std::uintptr_t>(block))) [[unlikely]]
    note_allocation(heap::Caller(caller), block, bytes);
  return block;
}

CLLEAK_ALWAYS_INLINE void before_free(const heap::Caller& caller, void* block) {
  if (marks.may_have(reinterpret_cast<std::uintptr_t>(block)) ||
      shared.watches_frees.load(std::memory_order_relaxed)) [[unlikely]]
    note_free(heap::Caller(caller), block);
}

}  // namespace clleak::interposer
