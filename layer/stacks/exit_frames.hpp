#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/platform/process_exit.hpp"

namespace clleak::layer {

// Never destroyed, since it is needed during the exit.
inline const std::vector<AddressRange>* exit_functions = nullptr;

// Call it once, before the first walk.
inline void find_exit_functions() { exit_functions = new std::vector(code_of_exit()); }

// Whether a frame with this return address was called by the C library's exit().
inline bool returns_into_exit(const void* address) {
  return exit_functions != nullptr &&
         std::ranges::any_of(*exit_functions, [&](const AddressRange& function) {
           return function.contains(reinterpret_cast<std::uintptr_t>(address) - 1);
         });
}

}  // namespace clleak::layer
