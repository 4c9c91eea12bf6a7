// The handlers of the calls that hand the program a handle with no reference.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>

#include "layer/hooks/intercept.hpp"

namespace clleak::layer::handlers {

// Nothing if the answer is no handle or list of handles.
constexpr std::optional<ObjectType> type_of_answer(cl_uint question) {
  constexpr cl_uint command_buffer_context = 0x1299;  // Debian 12's headers lack it
  switch (question) {
    case CL_QUEUE_CONTEXT:
    case CL_MEM_CONTEXT:
    case CL_SAMPLER_CONTEXT:
    case CL_PROGRAM_CONTEXT:
    case CL_KERNEL_CONTEXT:
    case CL_EVENT_CONTEXT:
    case CL_SEMAPHORE_CONTEXT_KHR:
    case command_buffer_context: return ObjectType::context;
    case CL_KERNEL_PROGRAM: return ObjectType::program;
    case CL_EVENT_COMMAND_QUEUE:
    case CL_QUEUE_DEVICE_DEFAULT:
    case CL_COMMAND_BUFFER_QUEUES_KHR: return ObjectType::queue;
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER: return ObjectType::buffer;
    case CL_QUEUE_DEVICE:
    case CL_CONTEXT_DEVICES:
    case CL_PROGRAM_DEVICES:
    case CL_DEVICE_PARENT_DEVICE: return ObjectType::sub_device;
    default: return {};
  }
}

template <class Handler = Use>
struct Query {
  static cl_int call(const char* name, auto forward, auto object, cl_uint question, size_t room,
                     void* answer, size_t* size) {
    const std::optional<ObjectType> type =
        answer != nullptr ? type_of_answer(question) : std::nullopt;
    size_t own_size = 0;
    if (type && size == nullptr) size = &own_size;
    const cl_int status = Handler::call(name, forward, object, question, room, answer, size);
    if (!type || status != CL_SUCCESS) return status;
    record([&](Recorder& recorder) {
      for (size_t i = 0; i < std::min(room, *size) / sizeof(void*); ++i) {
        const void* borrowed = nullptr;
        std::memcpy(&borrowed, static_cast<const char*>(answer) + i * sizeof borrowed,
                    sizeof borrowed);
        recorder.objects.mark_borrowed({borrowed, *type}, ledger::Borrowed::from_query);
      }
    });
    return status;
  }
};

// The callback of a build may get the program after its last release.
struct Build {
  template <class... Rest>
  static cl_int call(const char* /*name*/, auto forward, cl_program program, Rest... rest) {
    if (std::get<sizeof...(Rest) - 2>(std::tuple(rest...)) != nullptr) {
      record([&](Recorder& recorder) {
        recorder.objects.mark_borrowed(handle(program), ledger::Borrowed::in_callback);
      });
    }
    return forward(program, rest...);
  }
};

}  // namespace clleak::layer::handlers
