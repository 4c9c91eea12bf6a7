// Python's frames through its public functions, which need the GIL. This is the way for a version
// whose layout clleak does not know.
#pragma once

#include <cstddef>
#include <span>

#include "layer/languages/source_frames.hpp"

namespace clleak::layer {

// Returns whether the process has CPython 3.9 or later. Call it once, before the first walk.
bool find_python_functions(bool may_take_gil);

// Fills `frames`, innermost first, and returns how many. That is 0 unless this thread holds the GIL
// or may take it, which could deadlock.
std::size_t walk_python_with_gil(void* thread_state, SourceFrames& known, std::span<void*> frames);

}  // namespace clleak::layer
