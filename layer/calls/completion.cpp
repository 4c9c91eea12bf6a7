#include "layer/calls/completion.hpp"

#include <algorithm>
#include <bit>

#include "common/platform/inlining.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

void release(const KeptEvents::Kept& kept) {
  if (kept.event != nullptr) driver.clReleaseEvent(static_cast<cl_event>(kept.event));
}

// It makes no OpenCL call: on some runtimes the event is no longer valid here.
CLLEAK_HOT_PATH void CL_CALLBACK on_command_end(cl_event /*event*/, cl_int status, void* id) {
  record([&](Recorder& recorder) {
    recorder.commands.retire(std::bit_cast<CommandId>(id), outcome_of(status));
    recorder.history.sample_if_due();  // so that a long wait shows the queue drain
  });
}

KeptEvents::Kept take_latest(Recorder& recorder, Index queue) {
  Queue* known = recorder.commands.queue(queue);
  return known != nullptr ? known->kept_events().exchange_latest({}) : KeptEvents::Kept{};
}

}  // namespace

bool ask_for_callback(CommandId command, cl_event event) {
  return event != nullptr && driver.clSetEventCallback(event, CL_COMPLETE, on_command_end,
                                                       std::bit_cast<void*>(command)) == CL_SUCCESS;
}

void keep_latest(Recorder& recorder, CommandId command, cl_event event) {
  release(
      recorder.commands.queue(command.queue())->kept_events().exchange_latest({event, command}));
}

void drop_latest(Recorder& recorder, Index queue) { release(take_latest(recorder, queue)); }

CLLEAK_SIDE_PATH void follow_latest(Recorder& recorder, Index queue) {
  const KeptEvents::Kept latest = take_latest(recorder, queue);
  if (latest.event == nullptr) return;
  auto* const event = static_cast<cl_event>(latest.event);
  // Asked first, since Oclgrind never calls back for an event that has finished.
  if (const cl_int status = status_of(event); status <= CL_COMPLETE) {
    recorder.commands.retire(latest.id, outcome_of(status));
  } else if (!ask_for_callback(latest.id, event)) {
    recorder.commands.retire(latest.id, Outcome::dropped);
    recorder.ledger.count_loss(ledger::Loss::commands);
  }
  release(latest);
}

CLLEAK_SIDE_PATH void poll_queue(Recorder& recorder, CommandId command, cl_event event) {
  // Often enough that a device which keeps up never seems near a limit.
  const ledger::BacklogRules& rules = recorder.commands.all().rules;
  const std::uint64_t step = std::max<std::uint64_t>(rules.commands.threshold() / 16, 1);
  const bool holds_much = recorder.commands.all().held_bytes > rules.bytes.threshold() / 4;
  if (!holds_much && command.number() % step != 0) return;
  Queue& queue = *recorder.commands.queue(command.queue());
  if (!holds_much && queue.depth() < 4 * step) return;

  KeptEvents::Kept polled = queue.kept_events().exchange_polled({});
  if (polled.event != nullptr) {
    if (const cl_int status = status_of(static_cast<cl_event>(polled.event));
        status <= CL_COMPLETE) {
      queue.count_callback(!queue.is_in_flight(polled.id.number()));
      recorder.commands.retire(polled.id, outcome_of(status));
      release(std::exchange(polled, {}));
    }
  }
  if (polled.event == nullptr && driver.clRetainEvent(event) == CL_SUCCESS)
    polled = {event, command};
  release(queue.kept_events().exchange_polled(polled));  // another thread may have put one there
}

CLLEAK_SIDE_PATH void keep_allocation_user(Recorder& recorder, CommandId command, cl_event event) {
  if (driver.clRetainEvent(event) != CL_SUCCESS) return;
  release(recorder.commands.queue(command.queue())
              ->kept_events()
              .add_allocation_user({event, command}));
}

bool is_seen_unfinished(Recorder& recorder, CommandId command) {
  KeptEvents& kept = recorder.commands.queue(command.queue())->kept_events();
  const KeptEvents::Kept user = kept.take_allocation_user(command);
  if (user.event == nullptr) return false;
  cl_int status = CL_COMPLETE;  // a query that fails proves nothing
  driver.clGetEventInfo(static_cast<cl_event>(user.event), CL_EVENT_COMMAND_EXECUTION_STATUS,
                        sizeof status, &status, nullptr);
  release(status > CL_COMPLETE ? kept.add_allocation_user(user) : user);
  return status > CL_COMPLETE;
}

CLLEAK_SIDE_PATH void release_kept_events(Recorder& recorder, Index queue) {
  follow_latest(recorder, queue);
  if (Queue* known = recorder.commands.queue(queue))
    std::ranges::for_each(known->kept_events().take_all(), release);
}

int layers_references(Recorder& recorder, cl_event event) {
  Queue* queue = recorder.commands.queue(command_of(recorder, event).queue());
  return queue != nullptr ? queue->kept_events().references_to(event) : 0;
}

}  // namespace clleak::layer
