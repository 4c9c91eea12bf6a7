// From the program's queue, kernel and event handles to what the layer knows of them.
#pragma once

#include <span>
#include <vector>

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// A count with no list is the driver's to refuse.
inline std::span<const cl_event> event_list(cl_uint count, const cl_event* events) {
  return {events, events != nullptr ? count : 0};
}

// Null if it is unknown, or there was no room for it.
inline Queue* queue_of(Recorder& recorder, cl_command_queue queue) {
  const ObjectRecord* known = recorder.objects.record_of(handle(queue));
  return known != nullptr ? recorder.commands.queue(known->companion) : nullptr;
}

// Null for an unknown kernel, whose release would go unseen too.
inline ArgumentSet* arguments_of(Recorder& recorder, cl_kernel kernel) {
  const ObjectRecord* known = recorder.objects.record_of(handle(kernel));
  return known != nullptr && known->companion != 0 ? &recorder.kernel_arguments.at(known->companion)
                                                   : nullptr;
}

inline CommandId command_of(Recorder& recorder, cl_event event) {
  return recorder.objects.last_command_of(handle(event));
}

inline std::vector<CommandId> commands_of(Recorder& recorder, std::span<const cl_event> events) {
  std::vector<CommandId> ids;
  ids.reserve(events.size());
  for (cl_event event : events) {
    if (const CommandId id = command_of(recorder, event)) ids.push_back(id);
  }
  return ids;
}

// `status` is an event's final one.
inline Outcome outcome_of(cl_int status) {
  return status == CL_COMPLETE ? Outcome::finished : Outcome::covered;
}

}  // namespace clleak::layer
