// Walks the calling thread's stack.
#pragma once

#include <cstddef>
#include <span>

namespace clleak::layer {

// Call it once, before the first walk.
void prepare_unwinder();

// As unwind_uncached, and much faster. Both trust the unwind tables, so they can crash on a stack
// that the program has switched to by hand. This one remembers frame layouts by address and cannot
// be made to forget them, so it will not do once new code has taken the addresses of old.
std::size_t walk_stack(std::span<void*> addresses);

// Whether walk_stack has been called, in this process or before it was forked.
bool unwinder_has_cached_frames();

}  // namespace clleak::layer
