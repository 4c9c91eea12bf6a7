#include "layer/hooks/submission.hpp"

#include <bit>

#include "layer/hooks/object_calls.hpp"

namespace clleak::layer {
namespace {

// It makes no OpenCL call: on some runtimes the event is no longer valid here.
void CL_CALLBACK on_command_end(cl_event /*event*/, cl_int status, void* ticket) {
  record([&](Recorder& recorder) {
    recorder.commands.settle(std::bit_cast<Ticket>(ticket), proof_of(status));
  });
}

bool has_finished(cl_event event) {
  cl_int status = CL_QUEUED;
  driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status == CL_COMPLETE;
}

// A queue from an extension function, or from before a fork. Its commands can still be followed.
void adopt(Recorder& recorder, cl_command_queue queue) {
  cl_command_queue_properties properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  driver.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  recorder.objects.add({.handle = handle(queue),
                        .payload = recorder.commands.open_queue(0, in_order),
                        .adopted = true});
}

}  // namespace

Submission::Submission(const char* call, cl_command_queue queue, CommandRole role,
                       std::span<const cl_event> wait_list, cl_kernel kernel)
    : queue_(queue), command_{.role = role, .has_wait_list = !wait_list.empty()} {
  record_([&](Recorder& recorder) {
    command_.stack = recorder.stacks.capture(call);
    command_.waits = tickets_of(recorder, wait_list);
    if (const auto known = recorder.objects.find(handle(kernel))) {
      command_.kernel_name = known->kernel_name;
    }
    queue_record_ = queue_record_of(recorder, queue);
    if (Queue* known = recorder.commands.queue(queue_record_))
      command_.position = known->position();
    recording_ = true;
  });
}

cl_event* Submission::event_argument(cl_event* programs_event, Blocking blocking) {
  programs_event_ = programs_event;
  blocking_ = blocking;
  const bool needs_one = recording_ && blocking != Blocking::until_finished;
  return programs_event == nullptr && needs_one ? &hidden_event_ : programs_event;
}

Queue* Submission::count_and_find_queue(Recorder& recorder) {
  LedgerWriter::increment(recorder.ledger.at<ledger::StackRecord>(command_.stack).commands);
  if (queue_record_ == 0 && !recorder.objects.find(handle(queue_))) {
    adopt(recorder, queue_);
    queue_record_ = queue_record_of(recorder, queue_);
  }
  return recorder.commands.queue(queue_record_);
}

void Submission::command_accepted() {
  if (!recording_) return;
  const KeepErrno keep_errno;
  cl_event event = programs_event_ != nullptr ? *programs_event_ : hidden_event_;
  Ticket ticket;
  record_([&](Recorder& recorder) {
    NewObject object{.handle = handle(event),
                     .stack = command_.stack,
                     .tick = recorder.ledger.next_tick(),
                     .kernel_name = command_.kernel_name,
                     .parent = handle(queue_)};
    if (Queue* queue = count_and_find_queue(recorder)) ticket = queue->add(std::move(command_));
    if (!ticket) recorder.ledger.count_loss(ledger::Loss::commands);
    object.payload = ticket.bits();
    if (programs_event_ != nullptr && event != nullptr) add_created(recorder, object);
  });
  if (ticket) follow(ticket, event);
  // The driver keeps an event for as long as its command and callbacks need it.
  if (hidden_event_ != nullptr) driver.clReleaseEvent(hidden_event_);
}

void Submission::follow(Ticket ticket, cl_event event) const {
  if (blocking_ != Blocking::no) {
    // Asked, not left to a callback: Oclgrind never calls back for an event that has finished.
    const bool finished = blocking_ == Blocking::until_finished || has_finished(event);
    record_([&](Recorder& recorder) {
      recorder.commands.program_saw(ticket, finished ? Proof::finished : Proof::covered);
    });
    if (finished) return;
  }
  if (event != nullptr && driver.clSetEventCallback(event, CL_COMPLETE, on_command_end,
                                                    std::bit_cast<void*>(ticket)) == CL_SUCCESS) {
    return;
  }
  // Not seen to finish is not unfinished.
  record_([&](Recorder& recorder) {
    recorder.commands.settle(ticket, Proof::dropped);
    recorder.ledger.count_loss(ledger::Loss::commands);
  });
}

void Submission::fence_accepted() {
  record_([&](Recorder& recorder) {
    if (Queue* queue = count_and_find_queue(recorder)) queue->add_fence(command_);
  });
}

}  // namespace clleak::layer
