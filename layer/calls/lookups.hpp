// From the program's queue and event handles to the records of their commands.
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

inline Index queue_record_of(Recorder& recorder, cl_command_queue queue) {
  return recorder.objects.info_of(handle(queue)).queue;
}

inline CommandId command_of(Recorder& recorder, cl_event event) {
  const auto known = recorder.objects.find(handle(event));
  return known ? known->last_command : CommandId();
}

inline std::vector<CommandId> commands_of(Recorder& recorder, std::span<const cl_event> events) {
  std::vector<CommandId> ids;
  for (cl_event event : events) {
    if (const CommandId id = command_of(recorder, event)) ids.push_back(id);
  }
  return ids;
}

inline cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

// `status` is an event's final one.
inline Outcome outcome_of(cl_int status) {
  return status == CL_COMPLETE ? Outcome::finished : Outcome::dropped;
}

}  // namespace clleak::layer
