// The shapes of the calls that enqueue. See object_shapes.hpp for what a shape is.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "layer/hooks/object_calls.hpp"
#include "layer/hooks/submission.hpp"

namespace clleak::layer::shapes {

// The place of the first `Wanted` among `Types`; their number if there is none.
template <class Wanted, class... Types>
inline constexpr std::size_t place_of = [] {
  constexpr std::array matches = {std::is_same_v<Wanted, Types>...};
  return std::find(matches.begin(), matches.end(), true) - matches.begin();
}();

// Tells the submission of each memory object among the arguments, alone or in a counted list.
template <class... Arguments>
void note_memory(const Submission& submission, int mappings, Arguments... arguments) {
  cl_uint count = 0;
  const auto note = [&]<class Argument>(Argument argument) {
    if constexpr (std::is_same_v<Argument, cl_uint>) {
      count = argument;
    } else if constexpr (std::is_same_v<Argument, cl_mem>) {
      submission.uses(handle(argument), mappings);
    } else if constexpr (std::is_same_v<Argument, const cl_mem*>) {
      for (cl_mem object : std::span(argument, argument != nullptr ? count : 0)) {
        submission.uses(handle(object));
      }
    }
  };
  (note(arguments), ...);
}

// Finds the wait list, the event, the kernel and the error code by their types. `flag_place` is
// where the blocking flag is, for a call that has one.
template <CommandRole role = CommandRole::work, Blocking if_flagged = Blocking::no,
          std::size_t flag_place = 2>
struct Enqueue {
  static auto call(const char* name, auto forward, auto... given) {
    constexpr bool is_map = std::is_pointer_v<decltype(forward(given...))>;
    const auto accepted = [&](const Submission& submission) {
      note_memory(submission, is_map ? 1 : 0, given...);
    };
    return submit(name, forward, accepted, given...);
  }

  // Calls `accepted` with the submission if the driver takes the command.
  template <class... Arguments>
  static auto submit(const char* name, auto forward, auto accepted, Arguments... given) {
    std::tuple arguments(given...);
    constexpr std::size_t list_place = place_of<const cl_event*, Arguments...>;
    cl_kernel kernel = nullptr;
    if constexpr (place_of<cl_kernel, Arguments...> < sizeof...(Arguments)) {
      kernel = std::get<cl_kernel>(arguments);
    }
    Submission submission(
        name, std::get<0>(arguments), role,
        event_list(std::get<list_place - 1>(arguments), std::get<list_place>(arguments)), kernel);

    Blocking blocking = Blocking::no;
    if constexpr (if_flagged != Blocking::no) {
      static_assert(place_of<cl_bool, Arguments...> == flag_place);
      if (std::get<flag_place>(arguments) != CL_FALSE) blocking = if_flagged;
    }
    auto& event = std::get<cl_event*>(arguments);
    event = submission.event_argument(event, blocking);

    if constexpr (std::is_same_v<decltype(forward(given...)), cl_int>) {
      const cl_int status = std::apply(forward, arguments);
      if (status != CL_SUCCESS) return status;
      submission.command_accepted();
      accepted(submission);
      return status;
    } else {  // a map
      cl_int own_status = CL_SUCCESS;
      auto& status = std::get<cl_int*>(arguments);
      if (status == nullptr) status = &own_status;
      void* mapped = std::apply(forward, arguments);
      if (*status != CL_SUCCESS) return mapped;
      submission.command_accepted();
      accepted(submission);
      return mapped;
    }
  }
};

using Read = Enqueue<CommandRole::work, Blocking::until_finished>;
using Write = Enqueue<CommandRole::work, Blocking::as_a_write>;
using SvmRead = Enqueue<CommandRole::work, Blocking::until_finished, 1>;
using Cleanup = Enqueue<CommandRole::cleanup>;

struct Unmap {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_mem object,
                     auto... rest) {
    const auto accepted = [&](const Submission& submission) {
      submission.uses(handle(object), -1);
    };
    return Cleanup::submit(name, forward, accepted, queue, object, rest...);
  }
};

// clEnqueueMarker must fail with no event, so it never gets a hidden one.
struct LegacyMarker {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_event* event) {
    if (event == nullptr) return forward(queue, event);
    Submission submission(name, queue, CommandRole::marker, {});
    const cl_int status = forward(queue, submission.event_argument(event, Blocking::no));
    if (status == CL_SUCCESS) submission.command_accepted();
    return status;
  }
};

// clEnqueueBarrier, and clEnqueueWaitForEvents with its count and list.
struct Fence {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, auto... list) {
    std::span<const cl_event> wait_list;
    if constexpr (sizeof...(list) > 0) wait_list = event_list(list...);
    Submission submission(name, queue, CommandRole::barrier, wait_list);
    const cl_int status = forward(queue, list...);
    if (status == CL_SUCCESS) submission.fence_accepted();
    return status;
  }
};

// With no callback the runtime frees the pointers unseen. A callback frees them through the layer.
struct EnqueueSvmFree {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_uint count,
                     void** pointers, auto callback, auto... rest) {
    std::vector<PendingRelease> releases;
    if (callback == nullptr && pointers != nullptr) {
      record([&](Recorder&) {
        releases.reserve(count);
        for (void* pointer : std::span(pointers, count)) releases.emplace_back(svm_handle(pointer));
      });
    }
    const auto accepted = [&](const Submission& submission) {
      for (void* pointer : std::span(pointers, releases.size()))
        submission.uses(svm_handle(pointer));
    };
    const cl_int status =
        Cleanup::submit(name, forward, accepted, queue, count, pointers, callback, rest...);
    for (const PendingRelease& release : releases) release.finish(status == CL_SUCCESS);
    return status;
  }
};

}  // namespace clleak::layer::shapes
