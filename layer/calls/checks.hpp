// Checks the handles that a call takes, and records any misuse before the driver can crash on it.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "common/platform/inlining.hpp"
#include "layer/calls/driver.hpp"
#include "layer/objects/unseen.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// The checks of one call.
class Checks {
 public:
  Checks(Recorder& recorder, const char* call, Index stack = 0)
      : recorder_(recorder), call_(call), stack_(stack) {}

  void use(Handle handle, ledger::Route route = ledger::Route::parameter,
           std::uint32_t position = 0);
  void release(Handle handle);
  void launch(cl_kernel kernel);
  // Call it before the allocation's release has been counted.
  void not_in_use(const void* allocation);

  // Each handle among the arguments, alone or in a list that follows its count.
  template <class... Arguments>
  void use_all(bool device_is_optional, Arguments... arguments) {
    cl_uint count = 0;
    std::uint32_t position = 0;
    const auto check = [&]<class Argument>(Argument argument) {
      if constexpr (std::is_same_v<Argument, cl_uint>) {
        count = argument;
      } else if constexpr (IsHandle<Argument>) {
        const bool optional = device_is_optional && std::is_same_v<Argument, cl_device_id>;
        if (argument != nullptr || !optional)
          use(handle(argument), ledger::Route::parameter, position);
      } else if constexpr (std::is_same_v<Argument, const cl_image_desc*>) {
        if (argument != nullptr && is_view(*argument))
          use(handle(argument->buffer), ledger::Route::parameter, position);
      } else if constexpr (std::is_const_v<std::remove_pointer_t<Argument>>) {
        use_list(argument, count);
      }
      ++position;
    };
    (check(arguments), ...);
  }

  template <class Element>
  void use_list(const Element* list, cl_uint count) {
    if constexpr (IsHandle<Element>) {
      const auto route =
          std::is_same_v<Element, cl_event> ? ledger::Route::wait_list : ledger::Route::list;
      for (cl_uint i = 0; list != nullptr && i < count; ++i) use(handle(list[i]), route, i);
    }
  }

  // The error to return instead of forwarding the call, or CL_SUCCESS.
  [[nodiscard]] cl_int refusal() const { return refusal_; }

 private:
  // In other images, a driver may ignore a field that the program left unset.
  static bool is_view(const cl_image_desc& image) {
    return image.buffer != nullptr && (image.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER ||
                                       image.image_type == CL_MEM_OBJECT_IMAGE2D);
  }

  bool is_dead(const KernelArgument& argument);
  void check(Handle handle, bool to_release, ledger::Route route, std::uint32_t position);
  // `error` is what the call returns if it is blocked. With CL_SUCCESS, it is never blocked.
  template <class Record>
  void report(const char* kind, Record fault, ObjectType subject, Faults::Object object,
              cl_int error);

  Recorder& recorder_;
  const char* call_;
  Index stack_;  // taken at the first fault, if not given
  cl_int refusal_ = CL_SUCCESS;
};

// Whether the checks of these arguments are sure to pass. It looks only in the cache, so a false
// answer proves nothing.
template <class... Arguments>
CLLEAK_ALWAYS_INLINE bool are_cached(const HandleCache& cache, Arguments... arguments) {
  const auto is_cached = [&]<class Argument>(Argument argument) {
    if constexpr (IsHandle<Argument>) {
      return cache.has(handle(argument));
    } else if constexpr (std::is_same_v<Argument, const cl_image_desc*> ||
                         IsHandle<std::remove_cv_t<std::remove_pointer_t<Argument>>>) {
      // The only list that is not const is one that the call fills.
      return argument == nullptr || !std::is_const_v<std::remove_pointer_t<Argument>>;
    } else {
      return true;
    }
  };
  return (is_cached(arguments) && ...);
}

// Likewise for the arguments of a kernel that is about to be launched.
bool has_cached_arguments(Recorder& recorder, cl_kernel kernel);

// Runs `work` on the checks for a call, and returns their refusal.
template <class Work>
cl_int check_call(const char* call, Work work) {
  cl_int refusal = CL_SUCCESS;
  record([&](Recorder& recorder) {
    Checks checks(recorder, call);
    work(checks);
    refusal = checks.refusal();
  });
  return refusal;
}

// What a call that fails with that error returns.
template <class Result, class... Arguments>
Result refuse(cl_int error, Arguments... arguments) {
  if constexpr (std::is_pointer_v<Result>) {
    const auto set_error = [&]<class Argument>(Argument argument) {
      if constexpr (std::is_same_v<Argument, cl_int*>) {
        if (argument != nullptr) *argument = error;
      }
    };
    (set_error(arguments), ...);
    return nullptr;
  } else {
    return static_cast<Result>(error);
  }
}

}  // namespace clleak::layer
