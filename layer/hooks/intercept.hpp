// What every hook does: check the call, then hand it to its shape.
//
// A shape's `call` gets the function's name, the driver's function and the program's arguments. A
// shape may also have:
//   check                checks more, with the same arguments
//   checks_itself        there is no check before `call`
//   device_is_optional   a null device is legal
#pragma once

#include "layer/hooks/checks.hpp"

namespace clleak::layer {

template <class Shape, class Result, class... Arguments>
Result intercept(const char* name, Result (*forward)(Arguments...), Arguments... arguments) {
  if constexpr (!requires { Shape::checks_itself; }) {
    const cl_int refusal = check_call(name, [&](Checks& checks) {
      checks.use_all(
          requires { Shape::device_is_optional; }, arguments...);
      if constexpr (requires { Shape::check(checks, arguments...); })
        Shape::check(checks, arguments...);
    });
    if (refusal != CL_SUCCESS) return refuse<Result>(refusal, arguments...);
  }
  return Shape::call(name, forward, arguments...);
}

namespace shapes {

// It changes no count and proves no completion.
struct Use {
  static auto call(const char* /*name*/, auto forward, auto... arguments) {
    return forward(arguments...);
  }
};

// It has a function of its own.
template <auto function>
struct Via {
  static auto call(const char* /*name*/, auto /*forward*/, auto... arguments) {
    return function(arguments...);
  }
};

template <class Shape>
struct WithOptionalDevice : Shape {
  static constexpr bool device_is_optional = true;
};

}  // namespace shapes
}  // namespace clleak::layer
