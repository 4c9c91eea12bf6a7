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

// Visits the first few addresses among the arguments, or their list. A later one, such as a fill's
// pattern, is read before the call returns.
template <int pointers>
void for_each_pointer(auto visit, auto... arguments) {
  int left = pointers;
  const auto note = [&](IsAddress auto pointer, Place place) {
    if (place.route != ledger::Route::parameter || left-- > 0) visit(pointer);
  };
  if constexpr (pointers != 0) for_each_argument(note, arguments...);
}

// Such a pointer may be to ordinary memory, so only the quarantine can prove that it is stale.
template <int pointers>
struct ChecksPointers {
  static void check(Checks& checks, auto... arguments) {
    for_each_pointer<pointers>([&](auto* pointer) { checks.not_quarantined(pointer); },
                               arguments...);
  }
  static bool is_cached(Recorder& recorder, auto...) { return !recorder.quarantine.is_on(); }
};

// Finds the wait list, the event, the kernel, the blocking flag and the error code by their types.
// `Host` is one of the types in host_access.hpp.
template <int pointers = 0, CommandRole role = CommandRole::work,
          Blocking if_flagged = Blocking::no, class Host = NoHostAccess>
struct Enqueue : std::conditional_t<pointers != 0, ChecksPointers<pointers>, Use> {
  static constexpr bool takes_thread = true;

  static auto call(Caller caller, auto forward, cl_command_queue queue, auto... rest) {
    return call_as(role, caller, forward, queue, rest...);
  }

  template <class... Rest>
  static auto call_as(CommandRole own_role, Caller caller, auto forward, cl_command_queue queue,
                      Rest... rest) {
    const auto accepted = [&](Submission& submission, auto) {
      // A fill, a write or a copy changes the last object among its parameters.
      int left = (int{std::is_same_v<Rest, cl_mem>} + ... + 0);
      const auto use = [&](cl_mem object, Place place) {
        const bool is_changed = place.route == ledger::Route::parameter && --left == 0 &&
                                role != CommandRole::read_back;
        submission.uses(handle(object), is_changed ? Access::writes : Access::reads);
      };
      for_each_argument(use, rest...);
      for_each_argument([&](cl_semaphore_khr object, Place) { submission.uses(object); }, rest...);
      if (pointers == 0 || !submission.names_allocation()) return;
      for_each_pointer<pointers>([&](auto* pointer) { submission.uses_pointer(pointer); }, rest...);
    };
    return submit(own_role, caller, queue, forward, accepted, queue, rest...);
  }

  // If the driver takes the command, calls `accepted` with the submission and the result.
  template <class... Arguments>
  static auto submit(CommandRole own_role, Caller caller, cl_command_queue queue, auto forward,
                     auto accepted, Arguments... given) {
    std::tuple arguments(given...);
    constexpr std::size_t list_index = index_of<const cl_event*, Arguments...>;
    cl_kernel kernel = nullptr;
    if constexpr (index_of<cl_kernel, Arguments...> < sizeof...(Arguments)) {
      kernel = std::get<cl_kernel>(arguments);
    }
    Submission submission(
        caller, CLLEAK_THIS_FRAME, queue, own_role,
        event_list(std::get<list_index - 1>(arguments), std::get<list_index>(arguments)), kernel);

    for_each_argument([&](cl_semaphore_khr object, Place) { submission.will_use(object); },
                      given...);
    for_each_pointer<pointers>([&](auto* pointer) { submission.will_use_pointer(pointer); },
                               given...);
    if constexpr (index_of<const size_t*, Arguments...> == 3 &&
                  index_of<cl_kernel, Arguments...> == 1) {
      submission.will_launch(std::get<2>(arguments), std::get<4>(arguments));
    } else if constexpr (index_of<cl_kernel, Arguments...> == 1) {
      constexpr size_t one_task = 1;
      submission.will_launch(1, &one_task);
    }
    [[maybe_unused]] HostAccess access;
    if constexpr (!std::is_same_v<Host, NoHostAccess>) {
      access = [](auto, auto... rest) { return Host::of(rest...); }(given...);
      submission.will_transfer(access);
    }

    Blocking blocking = Blocking::no;
    if constexpr (if_flagged != Blocking::no) {
      constexpr std::size_t flag_index = index_of<cl_bool, Arguments...>;
      static_assert(flag_index < list_index - 1, "that is the length of the wait list");
      if (std::get<flag_index>(arguments) != CL_FALSE) blocking = if_flagged;
    }
    auto& event = std::get<cl_event*>(arguments);
    event = submission.event_argument(event, blocking);

    // A map returns its pointer, and has a parameter for its status.
    using Result = decltype(forward(given...));
    Result result{};
    cl_int own_status = CL_SUCCESS;
    const cl_int* status = &own_status;
    if constexpr (std::is_pointer_v<Result>) {
      auto& given_status = std::get<cl_int*>(arguments);
      status = given_status = given_status != nullptr ? given_status : &own_status;
    } else {
      status = &result;
    }
    result = std::apply(forward, arguments);
    if (submission.driver_returned(*status)) {
      event = nullptr;
      result = std::apply(forward, arguments);
    }
    if (*status != CL_SUCCESS) [[unlikely]] {
      submission.command_refused();
      note_failure(caller.name, submission.stack(), *status, NamedHandles(given...),
                   {.is_wait = blocking != Blocking::no});
      return result;
    }
    submission.command_accepted();
    accepted(submission, result);
    if constexpr (!std::is_same_v<Host, NoHostAccess>) submission.transfers(access);
    return result;
  }
};

using Read = Enqueue<1, CommandRole::read_back, Blocking::until_finished, HostTransfer>;
using Write = Enqueue<1, CommandRole::upload, Blocking::as_a_write, HostTransfer>;
using CopyPointers = Enqueue<2, CommandRole::read_back, Blocking::until_finished, HostTransfer>;
using Fill = Enqueue<1, CommandRole::work, Blocking::no, HostFill>;
using AnyMap = Enqueue<1, CommandRole::work, Blocking::until_finished>;
using Cleanup = Enqueue<0, CommandRole::cleanup>;
using Sharing = Enqueue<0, CommandRole::work, Blocking::no, AnyHostAccess>;
using HandBack = Enqueue<0, CommandRole::cleanup, Blocking::no, AnyHostAccess>;

// The flags come just before the wait list.
template <int pointers = 0>
struct Migrate {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, auto... rest) {
    const cl_mem_migration_flags flags = std::get<sizeof...(rest) - 4>(std::tuple(rest...));
    const bool discards = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
    return Enqueue<pointers>::call_as(discards ? CommandRole::discard : CommandRole::upload, {name},
                                      forward, queue, rest...);
  }
};

inline CommandRole role_of_map(cl_map_flags flags) {
  const bool only_writes = flags == CL_MAP_WRITE || flags == CL_MAP_WRITE_INVALIDATE_REGION;
  return only_writes ? CommandRole::upload : CommandRole::read_back;
}

struct Launch : Enqueue<> {
  static void check(Checks& checks, cl_command_queue queue, cl_kernel kernel, auto...) {
    checks.launch(queue, kernel);
  }
  static bool is_cached(Recorder& recorder, cl_command_queue, cl_kernel kernel, auto...) {
    return has_cached_arguments(recorder, kernel);
  }
};

struct Map {
  static void* call(const char* name, auto forward, cl_command_queue queue, cl_mem object,
                    cl_bool blocking, cl_map_flags flags, auto start, auto extent, auto... rest) {
    const auto accepted = [&](Submission& submission, void* mapped) {
      if constexpr (std::is_same_v<decltype(extent), size_t>) {
        submission.maps(object, flags, AddressRange::at(mapped, extent), extent);
      } else {
        const auto area = [&](const size_t* row_pitch, const size_t* slice_pitch, auto...) {
          return Rectangle::in_image(object, extent, row_pitch != nullptr ? *row_pitch : 0,
                                     slice_pitch != nullptr ? *slice_pitch : 0);
        };
        submission.maps(object, flags, area(rest...).extent(mapped), 0);
      }
    };
    return AnyMap::submit(role_of_map(flags), {name}, queue, forward, accepted, queue, object,
                          blocking, flags, start, extent, rest...);
  }
};

struct MapSvm : ChecksPointers<1> {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_bool blocking,
                     cl_map_flags flags, void* pointer, size_t bytes, auto... rest) {
    const auto accepted = [&](Submission& submission, auto) {
      submission.uses_pointer(pointer);
      submission.maps(nullptr, flags, AddressRange::at(pointer, bytes), bytes);
    };
    return AnyMap::submit(role_of_map(flags), {name}, queue, forward, accepted, queue, blocking,
                          flags, pointer, bytes, rest...);
  }
};

struct Unmap {
  // For SVM, the first argument is the pointer, and there is no object.
  static cl_int call(const char* name, auto forward, cl_command_queue queue, auto first,
                     auto... rest) {
    void* pointer = std::get<void*>(std::tuple(first, rest...));
    cl_mem object = nullptr;
    if constexpr (IsHandle<decltype(first)>) object = first;
    before_unmap(object, pointer);
    const auto accepted = [&](Submission& submission, auto) {
      if (object == nullptr) submission.uses_pointer(pointer);
      submission.unmaps(object, pointer);
    };
    return Cleanup::submit(CommandRole::cleanup, {name}, queue, forward, accepted, queue, first,
                           rest...);
  }
};

// clEnqueueMarker must fail with no event, so it never gets one of the layer's.
struct LegacyMarker {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_event* event) {
    if (event == nullptr) return forward(queue, event);
    const auto without_list = [&](auto, auto, auto, cl_event* own) { return forward(queue, own); };
    const cl_event* none = nullptr;
    return Enqueue<0, CommandRole::marker>::call({name}, without_list, queue, cl_uint{0}, none,
                                                 event);
  }
};

// clEnqueueBarrier, and clEnqueueWaitForEvents with its count and list.
struct LegacyBarrier {
  static cl_int call(const char* name, auto forward, cl_command_queue queue, auto... list) {
    std::span<const cl_event> wait_list;
    if constexpr (sizeof...(list) > 0) wait_list = event_list(list...);
    Submission submission({name}, CLLEAK_THIS_FRAME, queue, CommandRole::barrier, wait_list);
    const cl_int status = forward(queue, list...);
    if (status == CL_SUCCESS) submission.legacy_barrier_accepted();
    return checked(name, status, queue, list...);
  }
};

// With no callback the runtime frees the pointers unseen. A callback frees them through the layer.
struct EnqueueSvmFree {
  using Callback = AfterUnknownCommands<cl_command_queue, cl_uint, void**>;

  static cl_int call(const char* name, auto forward, cl_command_queue queue, cl_uint count,
                     void** pointers, Callback::Function callback, void* data, auto... rest) {
    const auto frame = CLLEAK_THIS_FRAME;
    std::vector<Count> releases;
    std::vector<EnqueuedFrees::Free> frees;
    cl_int status = CL_SUCCESS;
    record([&](Recorder& recorder) {
      if (callback != nullptr || pointers == nullptr) return;
      releases.reserve(count);
      Checks checks(recorder, name);
      for (void* pointer : std::span(pointers, count)) {
        if (checks.is_bad_free(pointer, handle(queue))) continue;
        if (const auto known = recorder.objects.find(svm_handle(pointer)))
          frees.push_back({*known, identity_of(recorder.objects.at(known->keeps_alive[0])).handle});
        status = std::min(
            status, releases.emplace_back(Caller{name}, frame, svm_handle(pointer), -1).refusal());
      }
      status = std::min(status, checks.refusal());
    });
    const auto accepted = [&](Submission& submission, auto) {
      for (const EnqueuedFrees::Free& free : frees)
        submission.uses(identity_of(free.allocation).handle);
      record([&](Recorder& recorder) {
        recorder.enqueued_frees.add(submission.id(), frees);
        // If one had been freed before, the quarantine must not free it a third time.
        for (void* pointer : std::span(pointers, releases.empty() ? 0 : count))
          recorder.quarantine.take(pointer);
      });
    };
    const auto submit = [&](Callback::Function own_callback, void* own_data) {
      return Cleanup::submit(CommandRole::cleanup, {name}, queue, forward, accepted, queue, count,
                             pointers, own_callback, own_data, rest...);
    };
    if (status == CL_SUCCESS) status = Callback::pass(callback, data, submit);
    for (const Count& release : releases) release.finish(status);
    return status;
  }
};

// It counts as one command, on its first queue.
struct EnqueueCommandBuffer {
  static void check(Checks& checks, cl_uint count, cl_command_queue* queues, auto...) {
    checks.use_all(false, count, static_cast<const cl_command_queue*>(queues));
  }
  static bool is_cached(Recorder&, cl_uint count, auto...) { return count == 0; }

  static cl_int call(const char* name, auto forward, cl_uint count, cl_command_queue* queues,
                     cl_command_buffer_khr buffer, auto... rest) {
    cl_command_queue queue = count > 0 && queues != nullptr ? queues[0] : recorded_queue(buffer);
    return Sharing::submit(
        CommandRole::work, {name}, queue, forward, [](Submission&, auto) {}, count, queues, buffer,
        rest...);
  }
};

}  // namespace clleak::layer::handlers
