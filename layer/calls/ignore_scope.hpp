#pragma once

#include <atomic>

namespace clleak::layer::ignore_scope {

inline std::atomic<bool> ever_begun = false;  // spares other programs the look at `depth`
inline thread_local int depth = 0;

inline bool is_open() { return ever_begun.load(std::memory_order_relaxed) && depth > 0; }

}  // namespace clleak::layer::ignore_scope
