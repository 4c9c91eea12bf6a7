#include "layer/hooks/probe.hpp"

#include <algorithm>

#include "layer/hooks/lookups.hpp"

namespace clleak::layer {
namespace {

void release(const KeptEvents::Kept& probe) {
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

  KeptEvents::Kept probe = queue.kept_events().exchange_probe({});
  if (probe.event != nullptr) {
    if (const cl_int status = status_of(static_cast<cl_event>(probe.event));
        status <= CL_COMPLETE) {
      queue.count_callback(!queue.is_in_flight(probe.ticket.number()));
      recorder.commands.settle(probe.ticket, proof_of(status));
      release(std::exchange(probe, {}));
    }
  }
  if (probe.event == nullptr && driver.clRetainEvent(event) == CL_SUCCESS) probe = {event, command};
  release(queue.kept_events().exchange_probe(probe));  // another thread's
}

void keep_witness(Recorder& recorder, Ticket command, cl_event event) {
  if (driver.clRetainEvent(event) != CL_SUCCESS) return;
  release(recorder.commands.queue(command.queue())->kept_events().add_witness({event, command}));
}

bool is_seen_unfinished(Recorder& recorder, Ticket command) {
  KeptEvents& kept = recorder.commands.queue(command.queue())->kept_events();
  const KeptEvents::Kept witness = kept.take_witness(command);
  if (witness.event == nullptr) return false;
  cl_int status = CL_COMPLETE;  // a query that fails proves nothing
  driver.clGetEventInfo(static_cast<cl_event>(witness.event), CL_EVENT_COMMAND_EXECUTION_STATUS,
                        sizeof status, &status, nullptr);
  release(status > CL_COMPLETE ? kept.add_witness(witness) : witness);
  return status > CL_COMPLETE;
}

void drop_kept_events(Recorder& recorder, Index queue) {
  if (Queue* known = recorder.commands.queue(queue))
    std::ranges::for_each(known->kept_events().take_all(), release);
}

int layers_references(Recorder& recorder, cl_event event) {
  Queue* queue = recorder.commands.queue(ticket_of(recorder, event).queue());
  return queue != nullptr ? queue->kept_events().references_to(event) : 0;
}

}  // namespace clleak::layer
