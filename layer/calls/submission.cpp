#include "layer/calls/submission.hpp"

#include "common/platform/inlining.hpp"
#include "layer/calls/completion.hpp"
#include "layer/calls/ignore_scope.hpp"

namespace clleak::layer {
namespace {

// A queue from an extension function, or from before a fork. Its commands can still be followed.
CLLEAK_RARE_PATH void add_unseen_queue(Recorder& recorder, cl_command_queue queue) {
  cl_command_queue_properties properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  driver.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  recorder.lifetimes.add({.handle = handle(queue),
                          .queue = recorder.commands.open_queue(0, in_order),
                          .creation_unseen = true});
}

std::vector<CommandId> note_wait_list(Recorder& recorder, std::span<const cl_event> events) {
  std::vector<CommandId> ids;
  for (cl_event event : events) {
    const auto known = recorder.objects.find(handle(event));
    if (!known || !known->last_command) continue;
    if (!ids.emplace_back(known->last_command).is_user_event()) continue;
    UserEvents& user_events = recorder.commands.all().user_events;
    user_events.expect(ids.back(), event, known->stack);
    if (!command_of(recorder, event))
      user_events.status_set(event);  // another thread has just set it
  }
  return ids;
}

std::optional<Identity> mapped_object(Recorder& recorder, cl_mem object, const void* pointer) {
  if (object == nullptr) return recorder.allocations.containing(pointer);
  const auto known = recorder.objects.find(handle(object));
  if (!known) return {};
  return Identity{{object, known->type}, known->call_number};
}

}  // namespace

CLLEAK_HOT_PATH Submission::Submission(const char* call, cl_command_queue queue, CommandRole role,
                                       std::span<const cl_event> wait_list, cl_kernel kernel)
    : queue_(queue), kernel_(kernel), command_{.role = role, .has_wait_list = !wait_list.empty()} {
  record_([&](Recorder& recorder) {
    command_.stack = recorder.stacks.capture(call, ObjectType::queue);
    command_.waits = note_wait_list(recorder, wait_list);
    if (kernel != nullptr)
      command_.kernel_name = recorder.objects.info_of(handle(kernel)).kernel_name;
    queue_record_ = queue_record_of(recorder, queue);
    if (Queue* known = recorder.commands.queue(queue_record_))
      command_.position = known->position();
    recording_ = true;
  });
}

CLLEAK_HOT_PATH Submission::~Submission() {
  stop_blocking();
  const KeepErrno keep_errno;
  if (id_) follow(event_);
  if (event_ == nullptr) return;
  // An unmap is left out: programs free SVM straight after one, and it does no harm.
  if (names_allocation_ && command_.role == CommandRole::work && blocking_ == Blocking::no) {
    record_([&](Recorder& recorder) { keep_allocation_user(recorder, id_, event_); });
  }
  // The driver keeps an event for as long as its command and callbacks need it.
  if (hidden_event_ != nullptr) driver.clReleaseEvent(hidden_event_);
}

cl_event* Submission::event_argument(cl_event* programs_event, Blocking blocking) {
  programs_event_ = programs_event;
  blocking_ = blocking;
  if (blocking != Blocking::no) start_blocking();
  const bool needs_one = recording_ && blocking != Blocking::until_finished;
  return programs_event == nullptr && needs_one ? &hidden_event_ : programs_event;
}

// A command is recorded when its call returns. One that blocks on a user event may never return, so
// its wait is recorded beforehand.
void Submission::start_blocking() {
  record_([&](Recorder& recorder) {
    for (const CommandId wait : command_.waits) {
      if (!wait.is_user_event()) continue;
      blocked_on_.push_back(wait);
      recorder.commands.all().user_events.add_waiter(wait, {queue_record_, command_.stack});
    }
  });
}

void Submission::stop_blocking() {
  for (const CommandId wait : blocked_on_) {
    record_([&](Recorder& recorder) {
      recorder.commands.all().user_events.remove_waiter(wait, queue_record_);
    });
  }
  blocked_on_.clear();
}

Queue* Submission::count_and_find_queue(Recorder& recorder) {
  auto& counts = recorder.ledger.header().commands;
  counters::add(counts[queue_record_ % counts.size()].count);
  if (queue_record_ == 0 && !recorder.objects.find(handle(queue_))) {
    add_unseen_queue(recorder, queue_);
    queue_record_ = queue_record_of(recorder, queue_);
  }
  return recorder.commands.queue(queue_record_);
}

CLLEAK_HOT_PATH void Submission::command_accepted() {
  if (!recording_) return;
  const KeepErrno keep_errno;
  cl_event event = event_ = programs_event_ != nullptr ? *programs_event_ : hidden_event_;
  stop_blocking();
  record_([&](Recorder& recorder) {
    NewObject object{.handle = handle(event),
                     .stack = command_.stack,
                     .call_number = recorder.history.count_call(),
                     .kernel_name = command_.kernel_name,
                     .parent = handle(queue_),
                     .ignored = ignore_scope::is_open()};
    if (Queue* queue = count_and_find_queue(recorder))
      id_ = queue->add(command_, blocking_ == Blocking::no ? &callback_plan_ : nullptr);
    object.command = id_;
    if (programs_event_ != nullptr && event != nullptr) recorder.lifetimes.add(object);
    if (!id_) return recorder.ledger.count_loss(ledger::Loss::commands);
    if (kernel_ != nullptr) note_arguments(recorder);
  });
}

void Submission::note_arguments(Recorder& recorder) {
  recorder.kernel_arguments.for_each(kernel_, [&](const KernelArguments::Argument& argument) {
    const auto storage = argument.pointer != nullptr
                             ? recorder.allocations.containing(argument.pointer)
                             : argument.storage;
    if (storage) recorder.memory_users.add(*storage, id_);
    names_allocation_ = names_allocation_ || argument.pointer != nullptr;
  });
}

void Submission::uses_pointer(const void* pointer) {
  if (!id_) return;
  record_([&](Recorder& recorder) {
    if (const auto allocation = recorder.allocations.containing(pointer)) {
      recorder.memory_users.add(*allocation, id_);
      names_allocation_ = true;
    }
  });
}

void Submission::maps(cl_mem object, const void* pointer, std::uint64_t bytes) const {
  uses(handle(object), 1);
  record_([&](Recorder& recorder) {
    if (const auto mapped = mapped_object(recorder, object, pointer))
      recorder.mappings.open(*mapped, pointer, command_.stack, bytes);
  });
}

void Submission::unmaps(cl_mem object, const void* pointer) const {
  uses(handle(object), -1);
  record_([&](Recorder& recorder) {
    if (const auto mapped = mapped_object(recorder, object, pointer))
      recorder.mappings.close(*mapped, pointer);
  });
}

void Submission::uses(Handle memory, int mappings) const {
  if (!id_) return;
  record_([&](Recorder& recorder) {
    if (const ObjectInfo known = recorder.objects.info_of(memory))
      recorder.memory_users.add(known.storage(), id_, mappings);
  });
}

void Submission::follow(cl_event event) {
  if (callback_plan_ == CallbackPlan::later_callback && event != nullptr && !names_allocation_ &&
      (std::exchange(hidden_event_, nullptr) != nullptr ||
       driver.clRetainEvent(event) == CL_SUCCESS)) {
    return record_([&](Recorder& recorder) { keep_latest(recorder, id_, event); });
  }
  record_([&](Recorder& recorder) {
    (callback_plan_ == CallbackPlan::callback_for_the_run ? drop_latest : follow_latest)(
        recorder, queue_record_);
  });
  if (blocking_ != Blocking::no) {
    // Ask for the status now, because Oclgrind never calls back for an event that has finished.
    const bool finished = blocking_ == Blocking::until_finished || status_of(event) == CL_COMPLETE;
    record_([&](Recorder& recorder) {
      recorder.commands.program_waited_for(id_, finished ? Outcome::finished : Outcome::covered);
    });
    if (finished) return;
  }
  if (ask_for_callback(id_, event)) {
    return record_([&](Recorder& recorder) { poll_queue(recorder, id_, event); });
  }
  // With no callback we cannot tell when it ends, so it must not count towards a backlog.
  record_([&](Recorder& recorder) {
    recorder.commands.retire(id_, Outcome::dropped);
    recorder.ledger.count_loss(ledger::Loss::commands);
  });
}

void Submission::legacy_barrier_accepted() {
  record_([&](Recorder& recorder) {
    if (Queue* queue = count_and_find_queue(recorder)) queue->add_legacy_barrier(command_);
  });
}

}  // namespace clleak::layer
