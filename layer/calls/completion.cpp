#include "layer/calls/completion.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "common/platform/inlining.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

void release(const KeptEvent& kept) {
  if (kept.event != nullptr) driver.clReleaseEvent(static_cast<cl_event>(kept.event));
}

// Nothing if the query fails, which proves nothing.
std::optional<cl_int> status_of(const KeptEvent& kept) {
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
    recorder.history.sample_if_due();  // so that a long wait shows the queue drain
  });
}

bool set_callback(Queue& queue, const KeptEvent& kept) {
  if (driver.clSetEventCallback(static_cast<cl_event>(kept.event), CL_COMPLETE, on_command_end,
                                std::bit_cast<void*>(kept.id)) != CL_SUCCESS)
    return false;
  queue.add_callback(kept.id);
  return true;
}

void note_ended(Recorder& recorder, Queue& queue, Occasion occasion, CommandId id, cl_int status) {
  queue.note_ended(occasion, id);
  // Out of order, and with no callbacks, a sample has to stand for the commands before it.
  if (occasion != Occasion::poll && !queue.is_in_order())
    recorder.commands.learn({id, true}, {Outcome::covered, Source::layer});
  recorder.commands.learn({id}, {outcome_of(status), Source::layer});
}

// Asks about the samples, oldest first, and returns what is proven unfinished. A question that may
// flush stops at the first answer.
Work ask(Recorder& recorder, Queue& queue, Occasion occasion) {
  const bool is_harmless = occasion == Occasion::poll || occasion == Occasion::flush;
  // Out of order, one command may be stuck while all others run. A second sample shows that.
  const bool asks_twice = !queue.is_in_order() && occasion != Occasion::poll &&
                          (is_harmless || recorder.commands.all().user_events.any_pending());
  std::vector<KeptEvent> unfinished;
  for (KeptEvent kept; (kept = queue.take_sample(occasion)).event != nullptr;) {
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
  for (const KeptEvent& kept : unfinished) {
    Work by_this{};
    release(queue.note_unfinished(occasion, kept, by_this));
    proven.raise_to(by_this);
  }
  return proven;
}

// The answers are stale at once, and may be the layer's own doing, so each queue then starts again.
void ask_every_queue(Recorder& recorder) {
  Work unfinished{};
  for (Index index = 1; index < recorder.commands.queue_count(); ++index) {
    Queue& queue = *recorder.commands.queue(index);
    unfinished += ask(recorder, queue, Occasion::spread_backlog);
    if (queue.may_keep_events()) std::ranges::for_each(queue.take_samples(), release);
  }
  recorder.commands.all().note_answers(unfinished);
}

}  // namespace

Asking asking_on(cl_device_id device) {
  auto* const platform = device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  std::array<char, 64> text{};
  if (platform == nullptr || driver.clGetPlatformInfo == nullptr ||
      driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, text.size() - 1, text.data(), nullptr) !=
          CL_SUCCESS)
    return Asking::may_flush;
  const std::string_view name = text.data();
  // Intel's GPU drivers have had the first of these names too.
  const bool is_intels_cpu_runtime =
      (name == "Intel(R) OpenCL" || name == "Intel(R) CPU Runtime for OpenCL(TM) Applications") &&
      is_cpu(device);
  const bool is_harmless = is_intels_cpu_runtime || name == "Portable Computing Language" ||
                           name == "rusticl" || name == "clvk";
  return is_harmless ? Asking::is_harmless : Asking::may_flush;
}

CLLEAK_SIDE_PATH Plan ask_if_due(Recorder& recorder, Queue& queue) {
  Plan plan = queue.plan();
  if (plan.question == Occasion::none) return plan;
  if (plan.question == Occasion::spread_backlog) {
    ask_every_queue(recorder);
  } else {
    ask(recorder, queue, plan.question);
    release_spent_events(queue);
  }
  return queue.plan_without_question();
}

CLLEAK_SIDE_PATH void follow(Recorder& recorder, const Plan& plan, CommandId command,
                             cl_event event) {
  Queue& queue = *recorder.commands.queue(command.queue());
  if (plan.wants_callback && (event == nullptr || !set_callback(queue, {event, command}))) {
    // With no callback we cannot tell when it ends, so it must not count towards a backlog.
    recorder.commands.learn({command}, {Outcome::covered, Source::layer});
    if (event != nullptr) recorder.ledger.count_loss(ledger::Loss::commands);
  }
  if (plan.wants_sample && event != nullptr && driver.clRetainEvent(event) == CL_SUCCESS)
    std::ranges::for_each(queue.add_sample({event, command}), release);
}

CLLEAK_SIDE_PATH void ask_after_flush(Recorder& recorder, Queue& queue) {
  ask(recorder, queue, Occasion::flush);
}

CLLEAK_SIDE_PATH void keep_allocation_user(Queue& queue, const AllocationUsers::User& user) {
  if (driver.clRetainEvent(static_cast<cl_event>(user.kept.event)) == CL_SUCCESS)
    release(queue.add_allocation_user(user));
}

AllocationUsers::User find_unfinished_user(Queue& queue, CommandId command) {
  const AllocationUsers::User user = queue.take_allocation_user(command);
  const bool is_unfinished = user.kept.event != nullptr && status_of(user.kept) > CL_COMPLETE;
  release(is_unfinished ? queue.add_allocation_user(user) : user.kept);
  return is_unfinished ? user : AllocationUsers::User{};
}

// The release flushes the queue, so a callback does no harm now. It is the only way left to learn
// of the commands that pile up on released queues.
CLLEAK_SIDE_PATH void prepare_queue_release(Recorder& recorder, Queue& queue) {
  if (queue.may_be_far_ahead()) ask_if_due(recorder, queue);
  if (const KeptEvent oldest = queue.take_sample_for_callback(); oldest.event != nullptr) {
    set_callback(queue, oldest);
    release(oldest);
  }
  std::ranges::for_each(queue.take_all_events(), release);
}

void release_spent_events(Queue& queue) {
  if (queue.may_keep_events()) std::ranges::for_each(queue.take_spent_events(), release);
}

int layers_references(Recorder& recorder, cl_event event) {
  Queue* queue = recorder.commands.queue(command_of(recorder, event).queue());
  return queue != nullptr ? queue->references_to(event) : 0;
}

}  // namespace clleak::layer
