// The handlers of the calls that enqueue. See intercept.hpp for what a handler is.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "layer/calls/callbacks.hpp"
#include "layer/calls/object_calls.hpp"
#include "layer/calls/submission.hpp"
#include "layer/hooks/host_access.hpp"
#include "layer/hooks/intercept.hpp"

namespace clleak::layer::handlers {

// The index of the first `Wanted` among `Types`; their number if there is none.
template <class Wanted, class... Types>
inline constexpr std::size_t index_of = [] {
  constexpr std::array matches = {std::is_same_v<Wanted, Types>...};
  return std::find(matches.begin(), matches.end(), true) - matches.begin();
}();

// Visits the first few pointers among the arguments, alone or in a counted list. A later one, such
// as a fill's pattern, is read before the call returns.
template <int pointers, class... Arguments>
void for_each_pointer(auto visit, Arguments... arguments) {
  int left = pointers;
  cl_uint count = 0;
  const auto note = [&]<class Argument>(Argument argument) {
    if constexpr (std::is_same_v<Argument, cl_uint>) {
      count = argument;
    } else if constexpr (std::is_same_v<Argument, void*> || std::is_same_v<Argument, const void*>) {
      if (left-- > 0) visit(argument);
    } else if constexpr (std::is_same_v<Argument, const void**>) {
      std::ranges::for_each(std::span(argument, argument != nullptr && left > 0 ? count : 0),
                            visit);
    }
  };
  (note(arguments), ...);
}

// Visits each handle of that type among the arguments, alone or in a counted list.
template <class Wanted, class... Arguments>
void for_each_handle(auto visit, Arguments... arguments) {
  cl_uint count = 0;
  const auto note = [&]<class Argument>(Argument argument) {
    if constexpr (std::is_same_v<Argument, cl_uint>) {
      count = argument;
    } else if constexpr (std::is_same_v<Argument, Wanted>) {
      visit(argument);
    } else if constexpr (std::is_same_v<Argument, const Wanted*>) {
      std::ranges::for_each(std::span(argument, argument != nullptr ? count : 0), visit);
    }
  };
  (note(arguments), ...);
}

// Finds the wait list, the event, the kernel, the blocking flag and the error code by their types.
// `Host` is one of the types in host_access.hpp.
template <int pointers = 0, CommandRole role = CommandRole::work,
          Blocking if_flagged = Blocking::no, class Host = NoHostAccess>
struct Enqueue {
  static auto call(const char* name, auto forward, cl_command_queue queue, auto... rest) {
    const auto accepted = [&](Submission& submission, void*) {
      for_each_handle<cl_mem>([&](cl_mem object) { submission.uses(handle(object)); }, rest...);
      for_each_handle<cl_semaphore_khr>([&](auto object) { submission.uses(object); }, rest...);
      if (pointers == 0 || !submission.names_allocation()) return;
      for_each_pointer<pointers>([&](auto* pointer) { submission.uses_pointer(pointer); }, rest...);
    };
    return submit(name, queue, forward, accepted, queue, rest...);
  }

  // If the driver takes the command, calls `accepted` with the submission and what a map returned.
  template <class... Arguments>
  static auto submit(const char* name, cl_command_queue queue, auto forward, auto accepted,
                     Arguments... given) {
    std::tuple arguments(given...);
    constexpr std::size_t list_index = index_of<const cl_event*, Arguments...>;
    cl_kernel kernel = nullptr;
    if constexpr (index_of<cl_kernel, Arguments...> < sizeof...(Arguments)) {
      kernel = std::get<cl_kernel>(arguments);
    }
    Submission submission(
        name, CLLEAK_THIS_FRAME, queue, role,
        event_list(std::get<list_index - 1>(arguments), std::get<list_index>(arguments)), kernel);

    for_each_handle<cl_semaphore_khr>([&](auto object) { submission.will_use(object); }, given...);
    for_each_pointer<pointers>([&](auto* pointer) { submission.will_use_pointer(pointer); },
                               given...);
    [[maybe_unused]] HostAccess access;
    if constexpr (std::is_same_v<Host, HostTransfer>) {
      access = [](cl_command_queue, auto... rest) { return Host::of(rest...); }(given...);
      submission.will_transfer(access);
    }
    if constexpr (std::is_same_v<Host, AnyHostAccess>) submission.will_share_host_memory();

    Blocking blocking = Blocking::no;
    if constexpr (if_flagged != Blocking::no) {
      constexpr std::size_t flag_index = index_of<cl_bool, Arguments...>;
      static_assert(flag_index < list_index - 1, "that is the length of the wait list");
      if (std::get<flag_index>(arguments) != CL_FALSE) blocking = if_flagged;
    }
    auto& event = std::get<cl_event*>(arguments);
    event = submission.event_argument(event, blocking);

    if constexpr (std::is_same_v<decltype(forward(given...)), cl_int>) {
      cl_int status = std::apply(forward, arguments);
      if (submission.driver_returned(status)) status = forward(given...);
      if (status != CL_SUCCESS) [[unlikely]] {
        note_failure(name, submission.stack(), status, NamedHandles(given...));
        return status;
      }
      submission.command_accepted();
      accepted(submission, nullptr);
      if constexpr (std::is_same_v<Host, HostTransfer>) submission.transfers(access);
      if constexpr (std::is_same_v<Host, AnyHostAccess>) submission.shares_host_memory();
      return status;
    } else {  // a map
      cl_int own_status = CL_SUCCESS;
      auto& status = std::get<cl_int*>(arguments);
      if (status == nullptr) status = &own_status;
      void* mapped = std::apply(forward, arguments);
      if (submission.driver_returned(*status)) {
        event = nullptr;
        mapped = std::apply(forward, arguments);
      }
      if (*status != CL_SUCCESS) {
        note_failure(name, submission.stack(), *status, NamedHandles(given...));
        return mapped;
      }
      submission.command_accepted();
      accepted(submission, mapped);
      return mapped;
    }
  }
};

using Read = Enqueue<1, CommandRole::work, Blocking::until_finished, HostTransfer>;
using Write = Enqueue<1, CommandRole::work, Blocking::as_a_write, HostTransfer>;
using CopyPointers = Enqueue<2, CommandRole::work, Blocking::until_finished, HostTransfer>;
using CopyRectangle = Enqueue<2, CommandRole::work, Blocking::until_finished, AnyHostAccess>;
using AnyMap = Enqueue<1, CommandRole::work, Blocking::until_finished>;
using Cleanup = Enqueue<0, CommandRole::cleanup>;
template <int pointers = 0, CommandRole role = CommandRole::work>
using Sharing = Enqueue<pointers, role, Blocking::no, AnyHostAccess>;
using HandBack = Sharing<0, CommandRole::cleanup>;

struct Launch : Enqueue<> {
  static void check(Checks& checks, cl_command_queue, cl_kernel kernel, auto...) {
    checks.launch(kernel);
  }
  static bool is_cached(Recorder& recorder, cl_command_queue, cl_kernel kernel, auto...) {
    return has_cached_arguments(recorder, kernel);
  }
};

struct Map {
  static void* call(const char* name, auto forward, cl_command_queue queue, cl_mem object,
                    cl_bool blocking, cl_map_flags flags, auto start, auto extent, auto... rest) {
    const auto accepted = [&](Submission& submission, void* mapped) {
      std::uint64_t bytes = 0;  // unknown for an image
      if constexpr (std::is_same_v<decltype(extent), size_t>) bytes = extent;
      submission.maps(object, mapped, bytes);
    };
    return AnyMap::submit(name, queue, forward, accepted, queue, object, blocking, flags, start,
                          extent, rest...);
  }
};

struct MapSvm {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_bool blocking,
                     cl_map_flags flags, void* pointer, size_t bytes, auto... rest) {
    const auto accepted = [&](Submission& submission, void*) {
      submission.uses_pointer(pointer);
      submission.maps(nullptr, pointer, bytes);
    };
    return AnyMap::submit(name, queue, forward, accepted, queue, blocking, flags, pointer, bytes,
                          rest...);
  }
};

struct Unmap {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_mem object,
                     void* pointer, auto... rest) {
    const auto accepted = [&](Submission& submission, void*) {
      submission.unmaps(object, pointer);
    };
    before_unmap(object, pointer);
    return Cleanup::submit(name, queue, forward, accepted, queue, object, pointer, rest...);
  }
};

struct UnmapSvm {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, void* pointer,
                     auto... rest) {
    const auto accepted = [&](Submission& submission, void*) {
      submission.uses_pointer(pointer);
      submission.unmaps(nullptr, pointer);
    };
    return Cleanup::submit(name, queue, forward, accepted, queue, pointer, rest...);
  }
};

// clEnqueueMarker must fail with no event, so it never gets one of the layer's.
struct LegacyMarker {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_event* event) {
    if (event == nullptr) return forward(queue, event);
    Submission submission(name, CLLEAK_THIS_FRAME, queue, CommandRole::marker, {});
    const cl_int status = forward(queue, submission.event_argument(event, Blocking::no));
    static_cast<void>(submission.driver_returned(status));
    if (status == CL_SUCCESS) submission.command_accepted();
    return checked(name, status, queue);
  }
};

// clEnqueueBarrier, and clEnqueueWaitForEvents with its count and list.
struct LegacyBarrier {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, auto... list) {
    std::span<const cl_event> wait_list;
    if constexpr (sizeof...(list) > 0) wait_list = event_list(list...);
    Submission submission(name, CLLEAK_THIS_FRAME, queue, CommandRole::barrier, wait_list);
    const cl_int status = forward(queue, list...);
    if (status == CL_SUCCESS) submission.legacy_barrier_accepted();
    return checked(name, status, queue, list...);
  }
};

// With no callback the runtime frees the pointers unseen. A callback frees them through the layer.
struct EnqueueSvmFree {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_uint count,
                     void** pointers, SvmFreeCallback callback, void* data, auto... rest) {
    std::vector<PendingRelease> releases;
    cl_int status = CL_SUCCESS;
    if (callback == nullptr && pointers != nullptr) {
      record([&](Recorder&) {
        releases.reserve(count);
        for (void* pointer : std::span(pointers, count)) {
          status = std::min(status, releases.emplace_back(name, svm_handle(pointer)).refusal());
        }
      });
    }
    const auto accepted = [&](Submission& submission, void*) {
      for (void* pointer : std::span(pointers, releases.size()))
        submission.uses(svm_handle(pointer));
    };
    wrap(callback, data);
    if (status == CL_SUCCESS)
      status = HandBack::submit(name, queue, forward, accepted, queue, count, pointers, callback,
                                data, rest...);
    if (status != CL_SUCCESS) unwrap(callback, data);
    for (const PendingRelease& release : releases) release.finish(status == CL_SUCCESS);
    return status;
  }
};

// It counts as one command, on its first queue.
struct EnqueueCommandBuffer {
  static void check(Checks& checks, cl_uint count, cl_command_queue* queues, auto...) {
    checks.use_list(queues, count);
  }
  static bool is_cached(Recorder&, cl_uint count, auto...) { return count == 0; }

  static cl_int call(const char* name, auto forward, cl_uint count, cl_command_queue* queues,
                     cl_command_buffer_khr buffer, auto... rest) {
    cl_command_queue queue = count > 0 && queues != nullptr ? queues[0] : recorded_queue(buffer);
    return Sharing<>::submit(
        name, queue, forward, [](Submission&, void*) {}, count, queues, buffer, rest...);
  }
};

}  // namespace clleak::layer::handlers
