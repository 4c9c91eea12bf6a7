// What every hook does: check the call, then hand it to its handler.
//
// A handler serves all the functions that work alike. Its `call` gets the function's name, the
// driver's function and the program's arguments. A handler may also have:
//   check                checks more, with the same arguments
//   checks_itself        there is no check before `call`
//   device_is_optional   a null device is legal
#pragma once

#include "common/platform/inlining.hpp"
#include "layer/calls/checks.hpp"

namespace clleak::layer {

template <class Handler, class Result, class... Arguments>
CLLEAK_ALWAYS_INLINE Result intercept(const char* name, Result (*forward)(Arguments...),
                                      Arguments... arguments) {
  if constexpr (!requires { Handler::checks_itself; }) {
    const cl_int refusal = check_call(name, [&](Checks& checks) {
      checks.use_all(
          requires { Handler::device_is_optional; }, arguments...);
      if constexpr (requires { Handler::check(checks, arguments...); })
        Handler::check(checks, arguments...);
    });
    if (refusal != CL_SUCCESS) return refuse<Result>(refusal, arguments...);
  }
  return Handler::call(name, forward, arguments...);
}

namespace handlers {

// For a call that changes no reference count and tells nothing about commands.
struct Use {
  static auto call(const char* /*name*/, auto forward, auto... arguments) {
    return forward(arguments...);
  }
};

// For a call that has a function of its own in layer/calls.
template <auto function>
struct Via {
  static auto call(const char* /*name*/, auto /*forward*/, auto... arguments) {
    return function(arguments...);
  }
};

template <class Handler>
struct WithOptionalDevice : Handler {
  static constexpr bool device_is_optional = true;
};

}  // namespace handlers
}  // namespace clleak::layer
