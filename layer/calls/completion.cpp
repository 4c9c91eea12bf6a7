#include "layer/calls/completion.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "common/platform/inlining.hpp"
#include "common/platform/process_exit.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

void release(const KeptEvent& kept) {
  if (kept.event != nullptr && !other_threads_are_gone())
    driver.clReleaseEvent(static_cast<cl_event>(kept.event));
}

// No lock is held across a call into the driver, so the events are taken out first.
void release_events(Queue& queue, Questions::Events which) {
  const std::vector<KeptEvent> taken = queue.questions()->take(which);
  std::ranges::for_each(taken, release);
}

// Nothing if the query fails, which proves nothing.
std::optional<cl_int> status_of(const KeptEvent& kept) {
  if (other_threads_are_gone()) return {};
  cl_int status = CL_QUEUED;
  const cl_int result =
      driver.clGetEventInfo(static_cast<cl_event>(kept.event), CL_EVENT_COMMAND_EXECUTION_STATUS,
                            sizeof status, &status, nullptr);
  return result == CL_SUCCESS ? std::optional(status) : std::nullopt;
}

// It makes no OpenCL call: on some runtimes the event is no longer valid here.
void CL_CALLBACK on_command_end(cl_event /*event*/, cl_int status, void* id) {
  record([&](Recorder& recorder) {
    recorder.commands.learn({std::bit_cast<CommandId>(id)}, {outcome_of(status), Source::layer});
    recorder.live_memory.follow_held_bytes();
    recorder.history.sample_if_due();  // so that a long wait shows the queue drain
  });
}

// Returns whether the command's end will be learned, one way or another.
bool set_callback(Queue& queue, const KeptEvent& kept) {
  const cl_int result = driver.clSetEventCallback(static_cast<cl_event>(kept.event), CL_COMPLETE,
                                                  on_command_end, std::bit_cast<void*>(kept.id));
  if (result == CL_SUCCESS) queue.add_callback(kept.id);
  // Wine's OpenCL.dll gives this for every callback, whichever driver is behind it.
  if (result == CL_INVALID_OPERATION) queue.questions()->do_without_callbacks();
  return result == CL_SUCCESS || result == CL_INVALID_OPERATION;
}

void note_ended(Recorder& recorder, Queue& queue, Occasion occasion, CommandId id, cl_int status) {
  queue.questions()->note_ended(occasion, id);
  // Out of order, and with no callbacks, a sample has to stand for the commands before it.
  if (occasion != Occasion::poll && !queue.is_in_order())
    recorder.commands.learn({id, Awaited::Scope::with_earlier}, {Outcome::covered, Source::layer});
  recorder.commands.learn({id}, {outcome_of(status), Source::layer});
}

// The answers are stale at once, and may be the layer's own doing, so each queue then starts again.
void ask_every_queue(Recorder& recorder) {
  Work unfinished{};
  for (Index index = 1; index < recorder.commands.queue_count(); ++index) {
    Queue& queue = *recorder.commands.queue(index);
    unfinished += ask(recorder, queue, Occasion::spread_backlog);
    if (!queue.may_keep_events()) continue;
    release_events(queue, Questions::Events::samples);
    queue.refresh();
  }
  recorder.commands.all().note_answers(unfinished);
}

}  // namespace

CLLEAK_SIDE_PATH Plan ask_if_due(Recorder& recorder, Queue& queue) {
  if (other_threads_are_gone()) return {};
  const Plan plan = queue.questions()->plan(true);
  if (plan.question == Occasion::none) return plan;
  if (plan.question == Occasion::spread_backlog) {
    ask_every_queue(recorder);
  } else {
    ask(recorder, queue, plan.question);
    release_spent_events(queue);
  }
  return queue.questions()->plan(false);
}

CLLEAK_SIDE_PATH void follow(Recorder& recorder, const Plan& plan, CommandId command,
                             cl_event event) {
  Queue& queue = *recorder.commands.queue(command.queue());
  if (plan.wants_callback && (event == nullptr || !set_callback(queue, {event, command}))) {
    // With no callback we cannot tell when it ends, so it must not count towards a backlog.
    recorder.commands.learn({command}, {Outcome::covered, Source::layer});
    if (event != nullptr) recorder.ledger.count_loss(ledger::Loss::commands);
  }
  if (!plan.wants_sample || event == nullptr || driver.clRetainEvent(event) != CL_SUCCESS) return;
  const std::vector<KeptEvent> spent = queue.questions()->add_sample({event, command});
  std::ranges::for_each(spent, release);
}

CLLEAK_SIDE_PATH Work ask(Recorder& recorder, Queue& queue, Occasion occasion) {
  const bool is_harmless = occasion == Occasion::poll || occasion == Occasion::flush;
  // Out of order, one command may be stuck while all others run. A second sample shows that.
  const bool asks_twice = !queue.is_in_order() && occasion != Occasion::poll &&
                          (is_harmless || recorder.commands.all().user_events.any_pending());
  std::vector<KeptEvent> unfinished;
  for (KeptEvent kept; (kept = queue.questions()->take_sample(occasion)).event != nullptr;) {
    const std::optional<cl_int> status = status_of(kept);
    if (status > CL_COMPLETE) {
      unfinished.push_back(kept);
      if (asks_twice && unfinished.size() == 1) continue;
      break;
    }
    if (status) note_ended(recorder, queue, occasion, kept.id, *status);
    std::ranges::for_each(std::exchange(unfinished, {}), release);
    release(kept);
    if (!is_harmless) break;
  }
  Work proven{};
  for (KeptEvent& kept : unfinished)
    kept = queue.questions()->note_unfinished(occasion, kept, proven);
  std::ranges::for_each(unfinished, release);
  return proven;
}

CLLEAK_SIDE_PATH void keep_allocation_user(Queue& queue, const KeptEvent& user) {
  if (other_threads_are_gone() ||
      driver.clRetainEvent(static_cast<cl_event>(user.event)) != CL_SUCCESS)
    return;
  const KeptEvent oldest = queue.questions()->add_allocation_user(user);
  release(oldest);
}

KeptEvent find_unfinished_user(Queue& queue, CommandId command) {
  const KeptEvent user = queue.questions()->take_allocation_user(command.number());
  const bool is_unfinished = user.event != nullptr && status_of(user) > CL_COMPLETE;
  const KeptEvent unwanted = is_unfinished ? queue.questions()->add_allocation_user(user) : user;
  release(unwanted);
  return is_unfinished ? user : KeptEvent{};
}

// The release flushes the queue, so a callback does no harm now. It is the only way left to learn
// of the commands that pile up on released queues.
CLLEAK_SIDE_PATH void prepare_queue_release(Recorder& recorder, Queue& queue) {
  if (queue.may_be_far_ahead()) ask_if_due(recorder, queue);
  const KeptEvent oldest = queue.questions()->take_sample(Occasion::release);
  if (oldest.event != nullptr && !other_threads_are_gone()) set_callback(queue, oldest);
  release(oldest);
  release_events(queue, Questions::Events::all);
}

void release_spent_events(Queue& queue) {
  if (queue.may_keep_events()) release_events(queue, Questions::Events::spent);
}

int layers_references(Recorder& recorder, cl_event event) {
  Queue* queue = recorder.commands.queue(command_of(recorder, event).queue());
  return queue != nullptr ? queue->questions()->references_to(event) : 0;
}

}  // namespace clleak::layer
