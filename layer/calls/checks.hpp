// Checks the handles that a call takes, and records any misuse before the driver can crash on it.
//
// A handle is dead once the program's own count is 0, even if the object still exists. It is valid
// again if a query on a live child has returned it, and a callback may use the event or program
// that it is given. A handle that the layer does not know is never reported. Nor is a dead one
// whose address a new object of the same type has taken: the call simply acts on that object. Only
// --quarantine prevents that.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/platform/inlining.hpp"
#include "layer/calls/arguments.hpp"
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
  // Setting an argument retains nothing. So an argument that has been released since is a fault,
  // even if a new object has taken its address. So is a pointer into a freed allocation.
  void launch(cl_command_queue queue, cl_kernel kernel);
  // For a pointer that a command takes.
  void not_quarantined(const void* pointer);
  // Reports it if the pointer lies inside an allocation, or if that is not of the same context as
  // `user`. The allocation then stays, since drivers refuse such a free.
  bool is_bad_free(const void* pointer, Handle user);
  // Call it before the allocation's release has been counted. The free is a fault if a command
  // names the memory and the program has not waited for that command, however quick the device was.
  // It is an error only with proof that the command had not finished: a pending user event holds it
  // up, or the driver says so. A pointer that is stored in other memory, or named only by
  // clSetKernelExecInfo, is not seen.
  void not_in_use(const void* allocation);

  // Each handle among the arguments.
  void use_all(bool device_is_optional, auto... arguments) {
    const auto check = [&]<IsHandle Object>(Object object, Place place) {
      const bool is_optional = device_is_optional && std::is_same_v<Object, cl_device_id>;
      if (object != nullptr || !is_optional) use(handle(object), place.route, place.position);
    };
    for_each_argument(check, arguments...);
  }

  // The error to return instead of forwarding the call, or CL_SUCCESS.
  [[nodiscard]] cl_int refusal() const { return refusal_; }

 private:
  // What the call does once the driver has it.
  enum class Harm : std::uint8_t {
    none,
    brief,    // the process may die of it within a few calls
    lasting,  // it reaches freed memory, so any later death may be its doing
  };

  // For a dead object. `is_destroyed` says that nothing keeps it alive.
  Harm harm_of_using(const void* address, bool is_destroyed);
  bool is_dead(const KernelArgument& argument);
  void check_pointer_argument(cl_command_queue queue, const KernelArgument& argument,
                              Index kernel_name);
  void report_pointer(const ObjectRecord& allocation, ledger::MisuseRecord misuse, Harm harm,
                      cl_int error);
  void check(Handle handle, bool to_release, ledger::Route route, std::uint32_t position);
  // `error` is what the call returns if it is blocked. With CL_SUCCESS, it is never blocked.
  template <class Record>
  void report(const char* kind, Record fault, ObjectType subject, Faults::Object object, Harm harm,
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
  bool all = true;
  const auto look_up = [&](IsHandle auto object, Place place) {
    all = all && place.route == ledger::Route::parameter && cache.has(handle(object));
  };
  for_each_argument(look_up, arguments...);
  return all;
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
    const auto set_error = [&](cl_int* code, Place) {
      if (code != nullptr) *code = error;
    };
    for_each_argument(set_error, arguments...);
    return nullptr;
  } else {
    return static_cast<Result>(error);
  }
}

}  // namespace clleak::layer
