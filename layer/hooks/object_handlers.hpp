// The handlers of the calls that create, retain and release. See intercept.hpp for what a handler
// is.
#pragma once

#include <algorithm>
#include <atomic>
#include <span>
#include <tuple>

#include "layer/calls/object_calls.hpp"
#include "layer/calls/wait_calls.hpp"
#include "layer/hooks/intercept.hpp"

namespace clleak::layer::handlers {

// `What::note` gets the new object and the arguments. If the call fails, `What::request` may say
// from the same arguments what it was to create.
template <class What>
struct Create {
  template <class... Arguments>
  static auto call(const char* name, auto forward, Arguments... given) {
    std::tuple arguments(given...);
    cl_int own_error = CL_SUCCESS;
    const cl_int* error = &own_error;
    // The last argument takes the error code, if the call has one. The program may pass null.
    auto& last = std::get<sizeof...(Arguments) - 1>(arguments);
    if constexpr (std::is_same_v<decltype(last), cl_int*&>)
      error = last = last != nullptr ? last : &own_error;
    return std::apply([&](auto... each) { return create(name, forward, *error, each...); },
                      arguments);
  }

 private:
  static auto create(const char* name, auto forward, const cl_int& error, auto... arguments) {
    const Creation creation(name, CLLEAK_THIS_FRAME);
    const auto made = forward(arguments...);
    // Go by the result, not by the error code: a failed link can still yield a program.
    if (made != nullptr) [[likely]] {
      What::note(creation, made, arguments...);
      if (!std::is_same_v<decltype(made), const cl_program> || error != CL_LINK_PROGRAM_FAILURE)
        return made;
    }
    Request request;
    if constexpr (requires { What::request(arguments...); }) {
      request = What::request(arguments...);
    } else {
      request.type = handle(made).type;
    }
    note_failure(name, creation.stack(), error, NamedHandles(arguments...), request);
    return made;
  }
};

// For an object whose size is not known.
template <ObjectType type>
struct InContext {
  static void note(const Creation& creation, const void* made, cl_context context, auto...) {
    creation.object({made, type}, handle(context));
  }
  static Request request(auto...) { return {type}; }
};

struct ContextOnDevices {
  static void note(const Creation& creation, cl_context made, const cl_context_properties*,
                   cl_uint count, const cl_device_id* devices, auto...) {
    creation.context(made, {devices, devices != nullptr ? count : 0});
  }
};

struct ContextFromType {
  static void note(const Creation& creation, cl_context made, auto...) {
    creation.context(made, {});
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

inline void note_host_pointer(const Creation& creation, cl_mem made, cl_mem_flags flags,
                              const void* host) {
  if (host != nullptr && (flags & CL_MEM_USE_HOST_PTR) != 0) creation.over_host_memory(made, host);
}

struct Buffer {
  static void note(const Creation& creation, cl_mem made, cl_context context, cl_mem_flags flags,
                   size_t bytes, void* host, cl_int*) {
    creation.object(handle(made), handle(context), bytes);
    note_host_pointer(creation, made, flags, host);
  }
  static void note(const Creation& creation, cl_mem made, cl_context context,
                   const cl_mem_properties*, auto... rest) {
    note(creation, made, context, rest...);
  }
  static Request request(cl_context, cl_mem_flags, size_t bytes, void*, cl_int*) {
    return {ObjectType::buffer, bytes};
  }
  static Request request(cl_context context, const cl_mem_properties*, auto... rest) {
    return request(context, rest...);
  }
};

struct ImportedBuffer {
  static void note(const Creation& creation, cl_mem made, cl_context context, cl_mem_flags,
                   const intptr_t*, void*, size_t bytes, cl_int*) {
    constexpr size_t whole_allocation = SIZE_MAX;
    creation.object(handle(made), handle(context), bytes != whole_allocation ? bytes : 0);
  }
};

struct SubBuffer {
  static void note(const Creation& creation, cl_mem made, cl_mem parent, auto...) {
    creation.object({made, ObjectType::sub_buffer}, handle(parent));
  }
  static Request request(auto...) { return {ObjectType::sub_buffer}; }
};

struct Image {
  static void note(const Creation& creation, cl_mem made, cl_context context, cl_mem_flags flags,
                   const cl_image_format*, const cl_image_desc* description, void* host, cl_int*) {
    creation.image(made, context, description != nullptr ? description->buffer : nullptr);
    note_host_pointer(creation, made, flags, host);
  }
  static void note(const Creation& creation, cl_mem made, cl_context context,
                   const cl_mem_properties*, auto... rest) {
    note(creation, made, context, rest...);
  }
  static Request request(cl_context, cl_mem_flags, const cl_image_format* format,
                         const cl_image_desc* description, void*, cl_int*) {
    return {ObjectType::image, size_of_image(format, description)};
  }
  static Request request(cl_context context, const cl_mem_properties*, auto... rest) {
    return request(context, rest...);
  }
};

struct LegacyImage {
  static void note(const Creation& creation, cl_mem made, cl_context context, cl_mem_flags flags,
                   auto... rest) {
    creation.image(made, context, nullptr);
    note_host_pointer(creation, made, flags, std::get<void*>(std::tuple(rest...)));
  }
  // A 3D image has a depth and two pitches after its height, and a 2D image only one pitch.
  static Request request(cl_context, cl_mem_flags, const cl_image_format* format, size_t width,
                         size_t height, size_t depth, auto... rest) {
    cl_image_desc description{};
    description.image_type = sizeof...(rest) > 2 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
    description.image_width = width;
    description.image_height = height;
    description.image_depth = depth;
    return {ObjectType::image, size_of_image(format, &description)};
  }
};

struct Pipe {
  static void note(const Creation& creation, cl_mem made, cl_context context, cl_mem_flags,
                   cl_uint packet_bytes, cl_uint packets, auto...) {
    creation.object({made, ObjectType::pipe}, handle(context),
                    std::uint64_t{packet_bytes} * packets);
  }
  static Request request(cl_context, cl_mem_flags, cl_uint packet_bytes, cl_uint packets, auto...) {
    return {ObjectType::pipe, std::uint64_t{packet_bytes} * packets};
  }
};

struct Svm {
  static void note(const Creation& creation, void* made, cl_context context, cl_svm_mem_flags,
                   size_t bytes, cl_uint) {
    creation.allocation(svm_handle(made), context, bytes);
  }
  static void note(const Creation& creation, void* made, cl_context context, const cl_properties*,
                   cl_uint, size_t bytes, cl_int*) {
    creation.allocation(svm_handle(made), context, bytes);
  }
  static Request request(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                         cl_uint alignment) {
    return {ObjectType::svm, bytes, is_valid_svm_request(context, flags, alignment)};
  }
  static Request request(cl_context, const cl_properties*, cl_uint, size_t bytes, cl_int*) {
    return {ObjectType::svm, bytes};
  }
};

struct Usm {
  static void note(const Creation& creation, void* made, cl_context context, const cl_properties*,
                   size_t bytes, cl_uint, cl_int*) {
    creation.allocation({made, ObjectType::usm}, context, bytes);
  }
  static void note(const Creation& creation, void* made, cl_context context, cl_device_id,
                   auto... rest) {
    note(creation, made, context, rest...);
  }
  static Request request(cl_context, const cl_properties*, size_t bytes, cl_uint, cl_int*) {
    return {ObjectType::usm, bytes};
  }
  static Request request(cl_context context, cl_device_id, auto... rest) {
    return request(context, rest...);
  }
};

struct CommandBuffer {
  static void note(const Creation& creation, cl_command_buffer_khr made, cl_uint count,
                   const cl_command_queue* queues, auto...) {
    creation.command_buffer(made, {queues, queues != nullptr ? count : 0});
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
};

struct UserEvent {
  static void note(const Creation& creation, cl_event made, cl_context context, cl_int*) {
    creation.user_event(made, context);
  }
};

struct LinkProgram {
  static cl_program call(const char* name, auto forward, cl_context context, auto... rest) {
    const EarlyCounts early;
    cl_program made = Create<InContext<ObjectType::program>>::call(name, forward, context, rest...);
    early.apply_to(handle(made));
    if (std::get<sizeof...(rest) - 3>(std::tuple(rest...)) != nullptr) {
      record([&](Recorder& recorder) {
        recorder.objects.mark_borrowed(handle(made), ledger::Borrowed::in_callback);
      });
    }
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
    const Creation creation(name, CLLEAK_THIS_FRAME);
    cl_uint own_count = 0;  // the array's unused entries hold whatever was there
    if (count == nullptr) count = &own_count;
    const cl_int status = forward(count);
    if (status != CL_SUCCESS) {
      note_failure(name, creation.stack(), status, NamedHandles(parent), {handle(Made{}).type});
      return status;
    }
    for (const auto made : std::span(array, std::min(*count, room))) note(creation, made);
    return status;
  }
};

// A retain (+1) or a release (-1). `Afresh::call` handles one that is no mere repeat of the last.
template <int change, class Afresh>
struct Counting {
  // It checks the handle as it counts, so that two racing releases cannot both pass.
  static constexpr bool checks_itself = true;
  static constexpr bool is_frequent = true;

  // A repeat is the hottest path of all, so it makes no call and saves no errno.
  static cl_int call(const char* name, auto forward, auto object) {
    const auto frame = CLLEAK_THIS_FRAME;
    Recorder* recorder = current_recorder();
    const Index stack =
        recorder != nullptr ? recorder->references.count_repeat(handle(object), change, frame) : 0;
    if (stack != 0) {
      const cl_int status = forward(object);
      if (status == CL_SUCCESS) [[likely]]
        return status;
      return undo_count(handle(object), change, stack, status);
    }
    const cl_int status = Afresh::call(object, frame, forward, name);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // a tail call would give up the frame
    return status;
  }
};

struct RetainAfresh {
  CLLEAK_SIDE_PATH static cl_int call(auto object, std::uintptr_t frame, auto forward,
                                      const char* name) {
    const Count count(name, frame, handle(object), +1);
    if (count.is_counted()) return count.finish(forward(object));
    const PendingRetain retain(name, handle(object), count.stack());
    if (retain.refusal() != CL_SUCCESS) return retain.refusal();
    const cl_int status = forward(object);
    if (status == CL_SUCCESS) retain.accepted();
    return status;
  }
};

struct ReleaseAfresh {
  CLLEAK_SIDE_PATH static cl_int call(auto object, std::uintptr_t frame, auto forward,
                                      const char* name) {
    return release(object, frame, forward, name);
  }

 protected:
  static cl_int release(auto object, std::uintptr_t frame, auto forward, const char* name) {
    const Count count(name, frame, handle(object), -1);
    return count.is_counted() ? count.finish(forward(object))
                              : release_uncounted(object, count.stack(), forward, name);
  }

 private:
  CLLEAK_SIDE_PATH static cl_int release_uncounted(auto object, Index stack, auto forward,
                                                   const char* name) {
    const PendingRelease release(name, handle(object), stack);
    if (release.refusal() != CL_SUCCESS) return release.refusal();
    const cl_int status = forward(object);
    release.finish(status == CL_SUCCESS);
    return status;
  }
};

// The same in one piece of code, for the types that programs release by the million.
struct FrequentReleaseAfresh : ReleaseAfresh {
  CLLEAK_HOT_PATH CLLEAK_SIDE_PATH static cl_int call(auto object, std::uintptr_t frame,
                                                      auto forward, const char* name) {
    return release(object, frame, forward, name);
  }
};

using Retain = Counting<+1, RetainAfresh>;
using Release = Counting<-1, ReleaseAfresh>;
using FrequentRelease = Counting<-1, FrequentReleaseAfresh>;

// Every release of a queue flushes it, and not only the last.
struct ReleaseQueue : Release {
  static cl_int call(const char* name, auto forward, cl_command_queue queue) {
    note_implied_flush(queue);
    return Release::call(name, forward, queue);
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
    const cl_int refusal = check_call(name, [&](Checks& checks) {
      if (pointer != nullptr) checks.use(handle(context));
      if (!waits) checks.not_in_use(pointer);
    });
    BlockingCall blocking;
    if (waits && refusal == CL_SUCCESS) note_blocking_free(name, pointer, blocking);
    // A free that is blocked still counts, or the one fault would be a leak as well.
    const PendingRelease release(name, {pointer, type});
    const cl_int error = std::min(refusal, release.refusal());
    if constexpr (std::is_void_v<Result>) {
      release.finish(context != nullptr);  // with none the loader drops the call, and cannot say so
      if (error == CL_SUCCESS) forward(context, rest...);
    } else {
      const cl_int status = error != CL_SUCCESS ? error : forward(context, rest...);
      release.finish(error != CL_SUCCESS || status == CL_SUCCESS);
      return status;
    }
  }
};

}  // namespace clleak::layer::handlers
