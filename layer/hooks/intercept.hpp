// What every hook does: note that the thread is in the call, check it, and hand it to its handler.
//
// A handler serves all the functions that work alike. Its `call` gets the function's name, the
// driver's function and the program's arguments. A handler may also have:
//   check                checks more, with the same arguments
//   is_cached            must come with `check`: whether that is sure to pass
//   checks_itself        there is no check before `call`
//   is_frequent          the hook is compiled as one piece of code, which is quicker but large
//   takes_thread         `call` gets a Caller in place of the name, which spares a look-up
// With either of the last two, the handler must note any failure itself.
//   device_is_optional   a null device is legal
#pragma once

#include <type_traits>

#include "common/platform/inlining.hpp"
#include "layer/calls/call_under_way.hpp"
#include "layer/calls/checks.hpp"
#include "layer/calls/failed_calls.hpp"
#include "layer/calls/recent_failures.hpp"

namespace clleak::layer {

template <class Handler, class... Arguments>
inline bool needs_checks(Arguments... arguments) {
  Recorder* recorder = current_recorder();
  if (recorder == nullptr) return false;
  if (!are_cached(recorder->objects.cache(), arguments...)) return true;
  if constexpr (requires(Checks & checks) { Handler::check(checks, arguments...); })
    return !Handler::is_cached(*recorder, arguments...);
  return false;
}

template <class Handler, class... Arguments>
CLLEAK_SIDE_PATH cl_int run_checks(const char* name, Arguments... arguments) {
  return check_call(name, [&](Checks& checks) {
    checks.use_all(
        requires { Handler::device_is_optional; }, arguments...);
    if constexpr (requires { Handler::check(checks, arguments...); })
      Handler::check(checks, arguments...);
  });
}

// `Name` is as for word_of_call.
template <class Handler, class Name, class... Arguments>
inline auto intercept(auto forward, Arguments... arguments) -> decltype(forward(arguments...)) {
  using Result = decltype(forward(arguments...));
  constexpr const char* name = Name{}();
  CallUnderWay under_way(word_of_call<Name, Arguments...>, arguments...);
  if constexpr (!requires { Handler::checks_itself; }) {
    if (needs_checks<Handler>(arguments...)) {
      const cl_int refusal = run_checks<Handler>(name, arguments...);
      if (refusal != CL_SUCCESS) return refuse<Result>(refusal, arguments...);
    }
  }
  if constexpr (requires { Handler::takes_thread; }) {
    return Handler::call({name, under_way.thread()}, forward, arguments...);
  } else if constexpr (std::is_same_v<Result, cl_int> && !requires { Handler::is_frequent; }) {
    const cl_int status = Handler::call(name, forward, arguments...);
    if (status != CL_SUCCESS) note_minor_failure(name, status);
    return status;
  } else {
    return Handler::call(name, forward, arguments...);
  }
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

// Makes a finding of the call's failure. Creates, builds, enqueues and waits do that themselves.
template <class Handler>
struct Fallible : Handler {
  static cl_int call(const char* name, auto forward, auto... arguments) {
    return checked(name, Handler::call(name, forward, arguments...), arguments...);
  }
};

template <class Handler>
struct Frequent : Handler {
  static constexpr bool is_frequent = true;
};

template <class Handler>
struct WithOptionalDevice : Handler {
  static constexpr bool device_is_optional = true;
};

}  // namespace handlers
}  // namespace clleak::layer
