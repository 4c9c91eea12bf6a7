// The handlers of the calls that hand the program a handle with no reference.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "layer/calls/quarantine_calls.hpp"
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

constexpr bool asks_for_reference_count(cl_uint question) {
  switch (question) {
    case CL_DEVICE_REFERENCE_COUNT:
    case CL_CONTEXT_REFERENCE_COUNT:
    case CL_QUEUE_REFERENCE_COUNT:
    case CL_MEM_REFERENCE_COUNT:
    case CL_PROGRAM_REFERENCE_COUNT: return true;
    default: return false;  // nothing that the quarantine keeps is a dependent of other types
  }
}

// To find no platform or device is no fault, since programs try one after another. But it explains
// a run that never reaches a context.
template <auto last_error>
struct Search {
  static constexpr bool checks_itself = true;

  static cl_int call(const char* name, auto forward, auto... arguments) {
    const cl_int status = forward(arguments...);
    if (status == CL_SUCCESS) {
      note_successful_retry(name);
    } else {
      record(
          [&](Recorder& recorder) { counters::set(recorder.ledger.header().*last_error, status); });
    }
    return status;
  }
};

template <class Handler = Use>
struct Query {
  static cl_int call(const char* name, auto forward, auto object, cl_uint question, size_t room,
                     void* answer, size_t* size) {
    if (asks_for_reference_count(question)) give_back_dependents(handle(object));
    const std::optional<ObjectType> type =
        answer != nullptr ? type_of_answer(question) : std::nullopt;
    // A program can name a buffer to a kernel by its address on the device, once it has asked.
    const bool is_address = answer != nullptr && question == extension::memory_device_address;
    if (!type && !is_address)
      return Handler::call(name, forward, object, question, room, answer, size);
    size_t own_size = 0;
    if (size == nullptr) size = &own_size;
    const cl_int status = Handler::call(name, forward, object, question, room, answer, size);
    if (status != CL_SUCCESS) return status;
    record([&](Recorder& recorder) {
      for (size_t at = 0; at + sizeof(void*) <= std::min(room, *size); at += sizeof(void*)) {
        Handle value;  // the program's room for an answer need not be aligned
        std::memcpy(&value.address, static_cast<const char*>(answer) + at, sizeof(void*));
        if (is_address) recorder.device_addresses.add(handle(object), address_of(value));
        if (type)
          recorder.objects.mark_borrowed({value.address, *type}, ledger::Borrowed::from_query);
      }
    });
    return status;
  }
};

}  // namespace clleak::layer::handlers
