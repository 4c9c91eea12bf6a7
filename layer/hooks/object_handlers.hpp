// The handlers of the calls that create, retain and release. intercept.hpp defines a handler.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <span>
#include <tuple>
#include <utility>

#include "layer/calls/callbacks.hpp"
#include "layer/calls/object_calls.hpp"
#include "layer/calls/quarantine_calls.hpp"
#include "layer/calls/wait_calls.hpp"
#include "layer/hooks/intercept.hpp"

namespace clleak::layer::handlers {

// `What::request` says what the call is to create, from the arguments after the first, which is the
// new object's parent. If that is not enough, there is
// `What::note` instead, which also gets the new object.
template <class What>
struct Create {
  static constexpr bool takes_thread = true;

  template <class... Arguments>
  static auto call(Caller caller, auto forward, Arguments... given) {
    std::tuple arguments(given...);
    cl_int own_error = CL_SUCCESS;
    const cl_int* error = &own_error;
    // The last argument takes the error code, if the call has one. The program may pass null.
    auto& last = std::get<sizeof...(Arguments) - 1>(arguments);
    if constexpr (std::is_same_v<decltype(last), cl_int*&>)
      error = last = last != nullptr ? last : &own_error;
    return std::apply([&](auto... each) { return create(caller, forward, *error, each...); },
                      arguments);
  }

 private:
  static auto create(Caller caller, auto forward, const cl_int& error, auto first, auto... rest) {
    constexpr bool has_request = requires { What::request(rest...); };
    Creation creation(caller, CLLEAK_THIS_FRAME);
    const auto made = forward(first, rest...);
    // Go by the result, not by the error code: a failed link can still yield a program.
    if (made != nullptr) [[likely]] {
      if constexpr (has_request) {
        creation.object(made, handle(first), What::request(rest...));
      } else {
        creation.note([&] { What::note(creation, made, first, rest...); });
      }
      if (!std::is_same_v<decltype(made), const cl_program> || error != CL_LINK_PROGRAM_FAILURE)
        return made;
    }
    Request request;
    if constexpr (has_request) {
      request = What::request(rest...);
    } else {
      request.type = handle(made).type;
    }
    if constexpr (requires { is_valid_svm_request(first, rest...); })
      request.is_valid = is_valid_svm_request(first, rest...);
    if constexpr (requires { What::name_asked_for(rest...); })
      request.kernel_name = What::name_asked_for(rest...);
    if constexpr (std::is_same_v<decltype(made), const cl_program>) request.built = made;
    note_failure(caller.name, creation.stack(), error, NamedHandles(first, rest...), request);
    return made;
  }
};

// For an object whose size is not known.
template <ObjectType type>
struct Sizeless {
  static Request request(auto...) {
    const bool is_shared = type == ObjectType::buffer || type == ObjectType::image;
    return {.type = type, .is_sizeless = true, .is_shared = is_shared};
  }
};

struct Context {
  static void note(const Creation& creation, cl_context made, const cl_context_properties*,
                   cl_uint count, const cl_device_id* devices, auto*, void*, cl_int*) {
    creation.context(made, devices, count);
  }
  static void note(const Creation& creation, cl_context made, const cl_context_properties*,
                   cl_device_type, auto*, void*, cl_int*) {
    creation.context(made, nullptr, 0);
  }
};

struct CommandQueue {
  static void note(const Creation& creation, cl_command_queue made, cl_context context,
                   cl_device_id device, cl_command_queue_properties properties, cl_int*) {
    creation.queue(made, context, device, properties);
  }
  static void note(const Creation& creation, cl_command_queue made, cl_context context,
                   cl_device_id device, const cl_queue_properties* list, cl_int*) {
    cl_command_queue_properties properties = 0;
    for (; list != nullptr && list[0] != 0; list += 2) {
      if (list[0] == CL_QUEUE_PROPERTIES) properties = list[1];
    }
    creation.queue(made, context, device, properties);
  }
};

// Most properties name memory of another API's.
inline Request with_properties(Request request, const cl_mem_properties* properties) {
  request.is_shared = properties != nullptr && *properties != 0;
  return request;
}

struct Buffer {
  static Request request(cl_mem_flags flags, size_t bytes, void* host, cl_int*) {
    return {ObjectType::buffer, bytes, flags, host};
  }
  static Request request(const cl_mem_properties* properties, auto... rest) {
    return with_properties(request(rest...), properties);
  }
};

struct ImportedBuffer {
  static Request request(cl_mem_flags, const intptr_t*, void*, size_t bytes, cl_int*) {
    constexpr size_t whole_allocation = SIZE_MAX;
    return {.type = ObjectType::buffer,
            .bytes = bytes != whole_allocation ? bytes : 0,
            .is_shared = true};
  }
};

struct Image {
  static Request request(cl_mem_flags flags, const cl_image_format* format,
                         const cl_image_desc* description, void* host, cl_int*) {
    return {ObjectType::image, size_of_image(format, description), flags, host, format,
            description};
  }
  static Request request(const cl_mem_properties* properties, auto... rest) {
    return with_properties(request(rest...), properties);
  }
};

// It makes a description, which must outlive the request, and then counts as clCreateImage.
struct CreateLegacyImage {
  static cl_mem call(const char* name, auto forward, cl_context context, cl_mem_flags flags,
                     const cl_image_format* format, auto... rest) {
    const std::tuple given(rest...);
    cl_image_desc description{};
    description.image_width = std::get<0>(given);
    description.image_height = std::get<1>(given);
    // A 3D image has a depth and two pitches after its height, and a 2D image only one pitch.
    if constexpr (sizeof...(rest) > 5) {
      description.image_type = CL_MEM_OBJECT_IMAGE3D;
      description.image_depth = std::get<2>(given);
      description.image_row_pitch = std::get<3>(given);
      description.image_slice_pitch = std::get<4>(given);
    } else {
      description.image_type = CL_MEM_OBJECT_IMAGE2D;
      description.image_row_pitch = std::get<2>(given);
    }
    const auto as_given = [&](auto, auto, auto, auto, auto, auto error) {
      std::tuple own = given;
      std::get<cl_int*>(own) = error;
      return std::apply([&](auto... each) { return forward(context, flags, format, each...); },
                        own);
    };
    return Create<Image>::call({name}, as_given, context, flags, format,
                               &std::as_const(description), std::get<void*>(given),
                               std::get<cl_int*>(given));
  }
};

struct Pipe {
  static Request request(cl_mem_flags, cl_uint packet_bytes, cl_uint packets, auto...) {
    return {ObjectType::pipe, std::uint64_t{packet_bytes} * packets};
  }
};

struct Svm {
  static Request request(cl_svm_mem_flags, size_t bytes, cl_uint) {
    return {ObjectType::svm, bytes};
  }
  static Request request(const cl_properties*, cl_uint, size_t bytes, cl_int*) {
    return {ObjectType::svm, bytes};
  }
};

struct Usm {
  static Request request(const cl_properties*, size_t bytes, cl_uint, cl_int*) {
    return {ObjectType::usm, bytes};
  }
  static Request request(cl_device_id, auto... rest) { return request(rest...); }
};

struct CommandBuffer {
  static void note(const Creation& creation, cl_command_buffer_khr made, cl_uint count,
                   const cl_command_queue* queues, auto...) {
    creation.command_buffer(made, queues, count);
  }
  static void note(const Creation& creation, cl_command_buffer_khr made, cl_command_buffer_khr,
                   cl_bool, auto... rest) {
    note(creation, made, rest...);
  }
};

struct Kernel {
  static void note(const Creation& creation, cl_kernel made, cl_program program, auto...) {
    creation.kernel(made, program);
  }
  static void note(const Creation& creation, cl_kernel made, cl_kernel source, auto...) {
    creation.clone(made, source);
  }
  static const char* name_asked_for(const char* name, cl_int*) { return name; }
};

struct UserEvent {
  static void note(const Creation& creation, cl_event made, cl_context context, cl_int*) {
    creation.user_event(made, context);
  }
};

struct LinkProgram {
  static cl_program call(const char* name, auto forward, cl_context context, auto... rest) {
    const EarlyCounts early;
    cl_program made =
        Create<Sizeless<ObjectType::program>>::call({name}, forward, context, rest...);
    early.apply_to(handle(made));
    if (std::get<sizeof...(rest) - 3>(std::tuple(rest...)) != nullptr) lend_to_callback(made);
    return made;
  }
};

// Fills an array. With no array the call only counts.
struct CreateMany {
  static cl_int call(const char* name, auto forward, cl_program program, cl_uint room,
                     cl_kernel* kernels, cl_uint* count) {
    return fill(
        name, program, kernels, room, count,
        [&](cl_uint* out) { return forward(program, room, kernels, out); },
        [&](const Creation& creation, cl_kernel made) { creation.kernel(made, program); });
  }

  static cl_int call(const char* name, auto forward, cl_device_id parent, const auto* properties,
                     cl_uint room, cl_device_id* devices, cl_uint* count) {
    return fill(
        name, parent, devices, room, count,
        [&](cl_uint* out) { return forward(parent, properties, room, devices, out); },
        [&](const Creation& creation, cl_device_id made) { creation.sub_device(made, parent); });
  }

 private:
  template <class Made>
  static cl_int fill(const char* name, auto parent, Made* array, cl_uint room, cl_uint* count,
                     auto forward, auto note) {
    if (array == nullptr) return forward(count);
    const Creation creation({name}, CLLEAK_THIS_FRAME);
    cl_uint own_count = 0;  // the array's unused entries hold whatever was there
    if (count == nullptr) count = &own_count;
    const cl_int status = forward(count);
    if (status != CL_SUCCESS) {
      note_failure(name, creation.stack(), status, NamedHandles(parent), {handle(Made{}).type});
      return status;
    }
    for (const auto made : std::span(array, std::min(*count, room)))
      creation.note([&] { note(creation, made); });
    return status;
  }
};

// A retain (+1) or a release (-1). With `is_hot`, even a call that is no mere repeat of the last is
// one piece of code. That is for the types that programs release by the million.
template <int change, bool is_hot = false>
struct Counting {
  // It checks the handle as it counts, so that two racing releases cannot both pass.
  static constexpr bool checks_itself = true;
  static constexpr bool is_frequent = true;
  static constexpr bool takes_thread = true;

  // A repeat is the hottest path of all, so it makes no call and saves no errno.
  static cl_int call(Caller caller, auto forward, auto object) {
    const auto frame = CLLEAK_THIS_FRAME;
    Recorder* recorder = current_recorder();
    const Index stack = recorder != nullptr ? ReferenceCounts::count_repeat(
                                                  recorder->objects, handle(object), change, frame)
                                            : 0;
    if (stack != 0) {
      locate_call(stack, caller.thread);
      const cl_int status = forward(object);
      if (status == CL_SUCCESS) [[likely]]
        return status;
      // To read the stack back spares the usual path a register.
      return undo_count(handle(object), change, counters::get(caller.thread.call.stack), status);
    }
    cl_int status = CL_SUCCESS;
    if constexpr (is_hot) {
      status = afresh_in_one_piece(object, frame, forward, caller);
    } else {
      status = afresh(object, frame, forward, caller);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);  // a tail call would give up the frame
    return status;
  }

 private:
  CLLEAK_SIDE_PATH static cl_int afresh(auto... arguments) { return count(arguments...); }
  CLLEAK_HOT_PATH CLLEAK_SIDE_PATH static cl_int afresh_in_one_piece(auto... arguments) {
    return count(arguments...);
  }
  static cl_int count(auto object, std::uintptr_t frame, auto forward, Caller caller) {
    Count counted(caller, frame, handle(object), change);
    if (!counted.is_plain() && counted.refusal() != CL_SUCCESS) return counted.refusal();
    return counted.finish(counted.is_plain()
                              ? forward(object)
                              : withhold_or_forward(counted.for_quarantine(), forward, object));
  }
  CLLEAK_RARE_PATH static cl_int withhold_or_forward(CountedRelease release, auto forward,
                                                     auto object) {
    return withhold(release, [=] { forward(object); }) ? CL_SUCCESS : forward(object);
  }
};

using Retain = Counting<+1>;
using Release = Counting<-1>;
using FrequentRelease = Counting<-1, true>;

// Every release of a queue flushes it, and not only the last.
struct ReleaseQueue : Release {
  static cl_int call(Caller caller, auto forward, cl_command_queue queue) {
    note_flush(queue);
    return Release::call(caller, forward, queue);
  }
};

struct SetReleaseCallback {
  static cl_int call(const char* /*name*/, auto forward, cl_program program, auto... rest) {
    record([&](Recorder& recorder) { exempt_from_quarantine(recorder, handle(program)); });
    return forward(program, rest...);
  }
};

struct SetDestructorCallback {
  template <class Object>
  static cl_int call(const char* /*name*/, auto forward, Object object, auto callback, void* data) {
    record([&](Recorder& recorder) { exempt_from_quarantine(recorder, handle(object)); });
    return AfterUnknownCommands<Object>::pass(callback, data,
                                              [&](auto... own) { return forward(object, own...); });
  }
};

// The pointer is the last argument. `waits` says that the driver lets commands finish first.
template <ObjectType type, bool waits = false>
struct Free {
  static constexpr bool checks_itself = true;

  template <class Result, class... Rest>
  static Result call(const char* name, Result (*forward)(cl_context, Rest...), cl_context context,
                     Rest... rest) {
    void* pointer = std::get<void*>(std::tuple(rest...));
    bool frees_nothing = false;
    const cl_int refusal = check_call(name, [&](Checks& checks) {
      if (pointer != nullptr) checks.use(handle(context));
      frees_nothing = checks.is_bad_free(pointer, handle(context));
      if (!waits && !frees_nothing) checks.not_in_use(pointer);
    });
    Wait wait;
    if (waits && refusal == CL_SUCCESS) note_blocking_free(name, pointer, wait);
    // A free that is blocked still counts, or the one fault would be a leak as well.
    const Count release({name}, CLLEAK_THIS_FRAME, {frees_nothing ? nullptr : pointer, type}, -1);
    const cl_int error = std::min(refusal, release.refusal());
    // A free cannot be put off if it has to wait, or has properties that may be gone by then.
    const bool may_be_put_off = sizeof...(Rest) == 1 && !wait.has_blocked();
    const bool is_forwarded =
        error == CL_SUCCESS &&
        (release.is_plain() || context == nullptr ||
         !withhold(release.for_quarantine(),
                   may_be_put_off ? [=] { forward(context, rest...); } : std::function<void()>()));
    if constexpr (std::is_void_v<Result>) {
      // With no context the loader drops the call, and cannot say so.
      release.finish(context != nullptr ? CL_SUCCESS : CL_INVALID_CONTEXT);
      if (is_forwarded) forward(context, rest...);
    } else {
      const cl_int status = release.finish(is_forwarded ? forward(context, rest...) : CL_SUCCESS);
      return error != CL_SUCCESS ? error : status;
    }
  }
};

}  // namespace clleak::layer::handlers
