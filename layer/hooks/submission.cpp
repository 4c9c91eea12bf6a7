#include "layer/hooks/submission.hpp"

#include "layer/api/ignore_scope.hpp"
#include "layer/hooks/probe.hpp"
#include "layer/inlining.hpp"

namespace clleak::layer {
namespace {

// A queue from an extension function, or from before a fork. Its commands can still be followed.
CLLEAK_RARE_PATH void adopt(Recorder& recorder, cl_command_queue queue) {
  cl_command_queue_properties properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  driver.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  recorder.objects.add({.handle = handle(queue),
                        .payload = recorder.commands.open_queue(0, in_order),
                        .adopted = true});
}

std::vector<Ticket> note_wait_list(Recorder& recorder, std::span<const cl_event> events) {
  std::vector<Ticket> tickets;
  for (cl_event event : events) {
    const auto known = recorder.objects.find(handle(event));
    if (!known || known->payload == 0) continue;
    if (!tickets.emplace_back(known->payload).is_user_event()) continue;
    UserEvents& user_events = recorder.commands.all().user_events;
    user_events.expect(tickets.back(), event, known->stack);
    if (!ticket_of(recorder, event)) user_events.settled(event);  // another thread has just set it
  }
  return tickets;
}

std::optional<Identity> mapped_object(Recorder& recorder, cl_mem object, const void* pointer) {
  if (object == nullptr) return recorder.allocations.containing(pointer);
  const auto known = recorder.objects.find(handle(object));
  if (!known) return {};
  return Identity{{object, known->type}, known->tick};
}

}  // namespace

CLLEAK_HOT_PATH Submission::Submission(const char* call, cl_command_queue queue, CommandRole role,
                                       std::span<const cl_event> wait_list, cl_kernel kernel)
    : queue_(queue), kernel_(kernel), command_{.role = role, .has_wait_list = !wait_list.empty()} {
  record_([&](Recorder& recorder) {
    command_.stack = recorder.stacks.capture(call, ObjectType::queue);
    command_.waits = note_wait_list(recorder, wait_list);
    if (kernel != nullptr)
      command_.kernel_name = recorder.objects.facts_of(handle(kernel)).kernel_name;
    queue_record_ = queue_record_of(recorder, queue);
    if (Queue* known = recorder.commands.queue(queue_record_))
      command_.position = known->position();
    recording_ = true;
  });
}

CLLEAK_HOT_PATH Submission::~Submission() {
  stop_blocking();
  const KeepErrno keep_errno;
  if (ticket_) follow(event_);
  if (event_ == nullptr) return;
  // Whether an unmap has finished by the free that follows it is a matter of luck, and harmless.
  if (names_allocation_ && command_.role == CommandRole::work && blocking_ == Blocking::no) {
    record_([&](Recorder& recorder) { keep_witness(recorder, ticket_, event_); });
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

// A command is recorded once its call returns, and one that blocks on a user event may never do so.
void Submission::start_blocking() {
  record_([&](Recorder& recorder) {
    for (const Ticket wait : command_.waits) {
      if (!wait.is_user_event()) continue;
      blocked_on_.push_back(wait);
      recorder.commands.all().user_events.add_waiter(wait, {queue_record_, command_.stack});
    }
  });
}

void Submission::stop_blocking() {
  for (const Ticket wait : blocked_on_) {
    record_([&](Recorder& recorder) {
      recorder.commands.all().user_events.remove_waiter(wait, queue_record_);
    });
  }
  blocked_on_.clear();
}

Queue* Submission::count_and_find_queue(Recorder& recorder) {
  auto& tallies = recorder.ledger.header().commands;
  counters::add(tallies[queue_record_ % tallies.size()].count);
  if (queue_record_ == 0 && !recorder.objects.find(handle(queue_))) {
    adopt(recorder, queue_);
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
                     .tick = recorder.history.tick(),
                     .kernel_name = command_.kernel_name,
                     .parent = handle(queue_),
                     .ignored = ignore_scope::is_open()};
    if (Queue* queue = count_and_find_queue(recorder))
      ticket_ = queue->add(command_, blocking_ == Blocking::no ? &following_ : nullptr);
    object.payload = ticket_.bits();
    if (programs_event_ != nullptr && event != nullptr) recorder.objects.add(object);
    if (!ticket_) return recorder.ledger.count_loss(ledger::Loss::commands);
    if (kernel_ != nullptr) note_arguments(recorder);
  });
}

void Submission::note_arguments(Recorder& recorder) {
  recorder.kernel_arguments.for_each(kernel_, [&](const KernelArguments::Argument& argument) {
    const auto storage = argument.pointer != nullptr
                             ? recorder.allocations.containing(argument.pointer)
                             : argument.storage;
    if (storage) recorder.memory_users.add(*storage, ticket_);
    names_allocation_ = names_allocation_ || argument.pointer != nullptr;
  });
}

void Submission::uses_pointer(const void* pointer) {
  if (!ticket_) return;
  record_([&](Recorder& recorder) {
    if (const auto allocation = recorder.allocations.containing(pointer)) {
      recorder.memory_users.add(*allocation, ticket_);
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
  if (!ticket_) return;
  record_([&](Recorder& recorder) {
    if (const ObjectFacts known = recorder.objects.facts_of(memory))
      recorder.memory_users.add(known.storage(), ticket_, mappings);
  });
}

void Submission::follow(cl_event event) {
  if (following_ == Following::later_callback && event != nullptr && !names_allocation_ &&
      (std::exchange(hidden_event_, nullptr) != nullptr ||
       driver.clRetainEvent(event) == CL_SUCCESS)) {
    return record_([&](Recorder& recorder) { keep_latest(recorder, ticket_, event); });
  }
  record_([&](Recorder& recorder) {
    (following_ == Following::callback_for_the_run ? drop_latest : follow_latest)(recorder,
                                                                                  queue_record_);
  });
  if (blocking_ != Blocking::no) {
    // Asked, not left to a callback: Oclgrind never calls back for an event that has finished.
    const bool finished = blocking_ == Blocking::until_finished || status_of(event) == CL_COMPLETE;
    record_([&](Recorder& recorder) {
      recorder.commands.program_saw(ticket_, finished ? Proof::finished : Proof::covered);
    });
    if (finished) return;
  }
  if (ask_for_callback(ticket_, event)) {
    return record_([&](Recorder& recorder) { probe_queue(recorder, ticket_, event); });
  }
  // Not seen to finish is not unfinished.
  record_([&](Recorder& recorder) {
    recorder.commands.settle(ticket_, Proof::dropped);
    recorder.ledger.count_loss(ledger::Loss::commands);
  });
}

void Submission::fence_accepted() {
  record_([&](Recorder& recorder) {
    if (Queue* queue = count_and_find_queue(recorder)) queue->add_fence(command_);
  });
}

}  // namespace clleak::layer
