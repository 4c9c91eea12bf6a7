#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <span>
#include <string_view>

namespace clleak::layer {

inline constexpr cl_uint dispatch_entries = sizeof(cl_icd_dispatch) / sizeof(void*);

struct SlotRule {
  std::string_view name;
  std::size_t slot;
  void (*install)(cl_icd_dispatch& hooks);  // null if the layer lets the call pass
};

// What the layer does with each slot of the dispatch table.
std::span<const SlotRule> slot_rules();

// Whether the loader's table has the functions that the layer itself calls.
bool can_hook(const cl_icd_dispatch& target, cl_uint entries);

// Makes `target` the driver, and returns the table to give the loader.
const cl_icd_dispatch& install_hooks(const cl_icd_dispatch& target, cl_uint entries);

}  // namespace clleak::layer
