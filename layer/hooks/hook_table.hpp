#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace clleak::layer {

// The table as of OpenCL 3.0. Later slots make no object and no command.
inline constexpr cl_uint dispatch_entries =
    offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void*) + 1;

struct SlotRule {
  std::string_view name;
  std::size_t slot;
  void (*install)(cl_icd_dispatch& hooks);  // null if the layer lets the call pass
};

// What the layer does with each slot of the dispatch table.
std::span<const SlotRule> slot_rules();

// Those of all the functions that may get a hook, each ended by a null.
std::string names_of_functions();

// Whether the loader's table has the functions that the layer itself calls.
bool can_hook(const cl_icd_dispatch& target, cl_uint entries);

// Makes `target` the driver, and returns the table to give the loader.
const cl_icd_dispatch& install_hooks(const cl_icd_dispatch& target, cl_uint entries);

// For a function that the program has looked up by name: an address by which its calls reach the
// layer through its slot. Null if it has none.
void* through_slot(std::string_view name, void* function);

}  // namespace clleak::layer
