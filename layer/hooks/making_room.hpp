// Under --quarantine, a call that needs memory must not fail for what the quarantine keeps.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "layer/calls/failed_calls.hpp"
#include "layer/calls/quarantine_calls.hpp"

namespace clleak::layer {

constexpr bool may_need_memory(std::string_view function) {
  for (const std::string_view verb : {"clCreate", "clClone", "clEnqueue", "clImport", "clRemap"}) {
    if (function.starts_with(verb)) return true;
  }
  return function.find("Alloc") != std::string_view::npos && !function.starts_with("clGet");
}

// Forwards the call. If memory runs out, it empties the quarantine and tries again.
template <class Result, class... Arguments>
CLLEAK_SIDE_PATH Result with_room(std::string_view function, Result (*forward)(Arguments...),
                                  Arguments... arguments) {
  const bool enqueues = function.starts_with("clEnqueue");
  std::uint64_t bytes = 0;
  const cl_int* error = nullptr;
  const auto note = [&]<class Argument>(Argument argument) {
    // A creation's size is its last such number, after any flags.
    if constexpr (std::is_same_v<Argument, size_t>) bytes = enqueues ? 0 : argument;
    if constexpr (std::is_same_v<Argument, cl_int*>) error = argument;
  };
  (note(arguments), ...);
  make_room_for(bytes);
  const Result result = forward(arguments...);

  cl_int status = CL_SUCCESS;
  if constexpr (!std::is_pointer_v<Result>) {
    status = result;
  } else if (result == nullptr) {
    status = error != nullptr ? *error : CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }
  // From a transfer, that error may tell of a kernel that has crashed, which must not be hidden.
  const bool may_have_run =
      status == CL_OUT_OF_RESOURCES && enqueues && !(std::is_same_v<Arguments, cl_kernel> || ...);
  // Some devices serve one context at a time.
  const bool lacked_room = says_out_of_memory(status) || status == CL_DEVICE_NOT_AVAILABLE;
  const bool tries_again = lacked_room && !may_have_run && give_back_everything();
  return tries_again ? forward(arguments...) : result;
}

}  // namespace clleak::layer
