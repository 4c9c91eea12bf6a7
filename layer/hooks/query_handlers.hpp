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
  switch (question) {
    case CL_QUEUE_CONTEXT:
    case CL_MEM_CONTEXT:
    case CL_SAMPLER_CONTEXT:
    case CL_PROGRAM_CONTEXT:
    case CL_KERNEL_CONTEXT:
    case CL_EVENT_CONTEXT:
    case extension::accelerator_context:
    case extension::semaphore_context:
    case extension::command_buffer_context: return ObjectType::context;
    case CL_KERNEL_PROGRAM: return ObjectType::program;
    case CL_EVENT_COMMAND_QUEUE:
    case CL_QUEUE_DEVICE_DEFAULT:
    case extension::command_buffer_queues: return ObjectType::queue;
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER: return ObjectType::buffer;
    case CL_QUEUE_DEVICE:
    case CL_CONTEXT_DEVICES:
    case CL_PROGRAM_DEVICES:
    case CL_DEVICE_PARENT_DEVICE: return ObjectType::sub_device;
    default: return {};
  }
}

// The program's room for an answer need not be aligned.
template <class Value>
void for_each_in(const void* answer, size_t bytes, auto visit) {
  for (size_t i = 0; i < bytes / sizeof(Value); ++i) {
    Value value{};
    std::memcpy(&value, static_cast<const char*>(answer) + i * sizeof value, sizeof value);
    visit(value);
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
      for_each_in<const void*>(answer, std::min(room, *size), [&](const void* borrowed) {
        recorder.objects.mark_borrowed({borrowed, *type}, ledger::Borrowed::from_query);
      });
    });
    return status;
  }
};

// A program can name a buffer to a kernel by its address on the device, once it has asked for that.
struct MemoryQuery {
  static cl_int call(const char* /*name*/, auto forward, cl_mem object, cl_uint question,
                     size_t room, void* answer, size_t* size) {
    if (question != extension::memory_device_address || answer == nullptr)
      return forward(object, question, room, answer, size);
    size_t own_size = 0;
    if (size == nullptr) size = &own_size;
    const cl_int status = forward(object, question, room, answer, size);
    if (status != CL_SUCCESS) return status;
    record([&](Recorder& recorder) {
      for_each_in<std::uint64_t>(answer, std::min(room, *size), [&](std::uint64_t on_one_device) {
        recorder.device_addresses.add(handle(object), on_one_device);
      });
    });
    return status;
  }
};

}  // namespace clleak::layer::handlers
