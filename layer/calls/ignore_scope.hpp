#pragma once

#include <atomic>

#include "common/platform/fences.hpp"

namespace clleak::layer::ignore_scope {

inline std::atomic<bool> ever_begun = false;  // spares other programs the look at `depth`
inline thread_local int depth = 0;

inline bool is_open() { return is_set_now(ever_begun) && depth > 0; }

}  // namespace clleak::layer::ignore_scope
