#include "layer/hooks/probe.hpp"

#include <algorithm>

#include "layer/hooks/lookups.hpp"

namespace clleak::layer {
namespace {

void release(const Queue::Probe& probe) {
  if (probe.event != nullptr) driver.clReleaseEvent(static_cast<cl_event>(probe.event));
}

}  // namespace

void probe_queue(Recorder& recorder, Ticket command, cl_event event) {
  // Often enough that a device which keeps up never seems near a limit.
  const Limits& limits = recorder.commands.all().limits;
  const std::uint64_t step = std::max<std::uint64_t>(limits.depth / 16, 1);
  const bool holds_much = recorder.commands.all().held_bytes > limits.held_bytes / 4;
  if (!holds_much && command.number() % step != 0) return;
  Queue& queue = *recorder.commands.queue(command.queue());
  if (!holds_much && queue.depth() < 4 * step) return;

  Queue::Probe probe = queue.exchange_probe({});
  if (probe.event != nullptr) {
    if (const cl_int status = status_of(static_cast<cl_event>(probe.event));
        status <= CL_COMPLETE) {
      queue.count_callback(!queue.is_in_flight(probe.ticket.number()));
      recorder.commands.settle(probe.ticket, proof_of(status));
      release(std::exchange(probe, {}));
    }
  }
  if (probe.event == nullptr && driver.clRetainEvent(event) == CL_SUCCESS) probe = {event, command};
  release(queue.exchange_probe(probe));  // another thread's
}

void drop_probe(Recorder& recorder, Index queue) {
  if (Queue* known = recorder.commands.queue(queue)) release(known->exchange_probe({}));
}

bool is_probe(Recorder& recorder, cl_event event) {
  Queue* queue = recorder.commands.queue(ticket_of(recorder, event).queue());
  return queue != nullptr && queue->is_probe(event);
}

}  // namespace clleak::layer
