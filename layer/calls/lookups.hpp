// From the program's queue, kernel and event handles to what the layer knows of them.
#pragma once

#include <span>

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

// Something is about to wait for the event, which `command_of` says is a pending user event.
inline void expect_user_event(Recorder& recorder, CommandId id, cl_event event) {
  UserEvents& user_events = recorder.commands.all().user_events;
  const ObjectRecord* known = recorder.objects.record_of(handle(event));
  user_events.expect(id, event, known != nullptr ? known->stack : 0);
  if (!command_of(recorder, event)) user_events.status_set(id);  // another thread has just set it
}

// `status` is an event's final one, or what a wait has returned.
inline Outcome outcome_of(cl_int status) {
  return status == CL_COMPLETE ? Outcome::finished : Outcome::covered;
}

}  // namespace clleak::layer
