// From the program's queue and event handles to the records of their commands.
#pragma once

#include <span>
#include <vector>

#include "layer/hooks/driver.hpp"
#include "layer/recorder.hpp"

namespace clleak::layer {

// A count with no list is the driver's to refuse.
inline std::span<const cl_event> event_list(cl_uint count, const cl_event* events) {
  return {events, events != nullptr ? count : 0};
}

inline Index queue_record_of(Recorder& recorder, cl_command_queue queue) {
  return static_cast<Index>(recorder.objects.facts_of(handle(queue)).payload);
}

inline Ticket ticket_of(Recorder& recorder, cl_event event) {
  const auto known = recorder.objects.find(handle(event));
  return known ? Ticket(known->payload) : Ticket();
}

inline std::vector<Ticket> tickets_of(Recorder& recorder, std::span<const cl_event> events) {
  std::vector<Ticket> tickets;
  for (cl_event event : events) {
    if (const Ticket ticket = ticket_of(recorder, event)) tickets.push_back(ticket);
  }
  return tickets;
}

inline cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

// `status` is an event's final one.
inline Proof proof_of(cl_int status) {
  return status == CL_COMPLETE ? Proof::finished : Proof::dropped;
}

}  // namespace clleak::layer
