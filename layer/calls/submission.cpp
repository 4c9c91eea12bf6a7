#include "layer/calls/submission.hpp"

#include <set>
#include <utility>

#include "common/platform/inlining.hpp"
#include "layer/calls/completion.hpp"
#include "layer/calls/ignore_scope.hpp"
#include "layer/calls/serials.hpp"

namespace clleak::layer {
namespace {

// Null if it is unknown.
const ObjectRecord* mapped_object(Recorder& recorder, cl_mem object, std::uintptr_t address) {
  return object != nullptr ? recorder.objects.record_of(handle(object))
                           : recorder.allocations.at(address);
}

// A command on a released queue is a finding already, and so leaves no gap.
CLLEAK_RARE_PATH void count_unlogged_command(Recorder& recorder, cl_command_queue queue) {
  counters::add(recorder.ledger.header().other_commands);
  if (!recorder.quarantine.has(queue)) recorder.ledger.count_loss(ledger::Loss::commands);
}

}  // namespace

CLLEAK_HOT_PATH Submission::Submission(Caller caller, std::uintptr_t frame, cl_command_queue queue,
                                       CommandRole role, std::span<const cl_event> wait_list,
                                       cl_kernel kernel)
    : record_(CallRecorder::even_after_fork(caller.name, frame)),
      thread_(caller.thread),
      queue_handle_(queue),
      command_{.role = role,
               .has_wait_list = !wait_list.empty(),
               .is_launch = kernel != nullptr,
               .thread = this_thread_id()} {
  record_([&](Recorder& recorder) {
    command_.stack = locate_call(
        recorder.stacks.capture_known(frame, caller.name, ObjectType::queue).stack, thread_);
    queue_ = queue_of(recorder, queue);
    if (queue_ != nullptr) {
      if (queue_->may_be_far_ahead()) plan_ = ask_if_due(recorder, *queue_);
      command_.position = queue_->position();
    }
    if (!wait_list.empty()) note_wait_list(recorder, wait_list);
    if (kernel == nullptr) return;
    if (const ObjectRecord* known = recorder.objects.record_of(handle(kernel))) {
      command_.kernel_name = known->kernel_name;
      arguments_ = &recorder.kernel_arguments.at(known->companion);
      if (arguments_->shares_memory()) note_shared_arguments(recorder);
    }
  });
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Submission::note_wait_list(Recorder& recorder,
                                                                 std::span<const cl_event> events) {
  for (cl_event event : events) {
    const CommandId wait = command_of(recorder, event);
    if (!wait) continue;
    add_wait(wait, WaitEntry::Why::wait_list);
    if (wait.is_user_event()) expect_user_event(recorder, wait, event);
  }
  if (recorder.commands.all().user_events.any_pending()) inherit_gates(recorder);
}

// A user event that holds up a command in the wait list holds up this one too. Noting that now
// spares a search through all queues later.
CLLEAK_SIDE_PATH void Submission::inherit_gates(Recorder& recorder) {
  std::vector<CommandId> events;
  std::set<std::uint64_t> known;
  for (const WaitEntry& wait : command_.waits) {
    known.insert(wait.id.bits());
    if (Queue* owner = recorder.commands.queue(wait.id.queue()))
      owner->log()->list_gates(wait.id.number(), events);
  }
  constexpr std::size_t most = 16;
  const std::size_t limit = command_.waits.size() + most;
  for (const CommandId event : events) {
    if (command_.waits.size() < limit && known.insert(event.bits()).second &&
        recorder.commands.all().user_events.is_news_to(queue_index(), event))
      command_.waits.push_back({event, command_.stack, WaitEntry::Why::inherited});
  }
}

void Submission::add_wait(CommandId wait, WaitEntry::Why why) {
  const bool is_implied = queue_ != nullptr && wait.queue() == queue_->index() &&
                          queue_->is_in_order() && wait.number() < command_.position;
  if (!is_implied) command_.waits.push_back({wait, command_.stack, why});
}

// For a call whose waits are in no log, or will be there only once they are over.
CLLEAK_SIDE_PATH void Submission::expect_unlogged_waits(Recorder& recorder) const {
  for (const WaitEntry& wait : command_.waits) {
    Queue* owner = recorder.commands.queue(wait.id.queue());
    if (owner != nullptr && owner != queue_) owner->expect_indirect_wait(wait.id.number());
  }
}

// No event is kept for an unmap. Many programs free SVM straight after one and get away with it, so
// its status does not count as proof of a fault.
CLLEAK_SIDE_PATH void Submission::look_up_pointer(const void* pointer) {
  record_([&](Recorder& recorder) {
    if (command_.role < CommandRole::cleanup && recorder.allocations.at(pointer) != nullptr)
      names_allocation_ = true;
  });
}

void Submission::will_use(cl_semaphore_khr semaphore) {
  record_([&](Recorder& recorder) {
    if (const CommandId last = recorder.objects.last_command_of(handle(semaphore)))
      add_wait(last, WaitEntry::Why::order);
  });
}

// A command is recorded when its call returns. One that blocks may never return, so its waits are
// recorded beforehand.
CLLEAK_SIDE_PATH void Submission::start_blocking() {
  is_blocking_ = true;
  record_([&](Recorder& recorder) {
    const Awaited earlier{{queue_index(), command_.position}, Awaited::Scope::next_command};
    BlockingCalls::Call call{.stack = command_.stack, .awaited = {&earlier, 1}};
    for (const WaitEntry& wait : command_.waits) {
      if (wait.id.is_user_event())
        recorder.commands.all().user_events.add_waiter(wait, {queue_index()});
      if (!wait.is_inherited()) call.own_waits.push_back({wait, queue_index()});
    }
    expect_unlogged_waits(recorder);
    wait_.block(recorder, std::move(call));
  });
}

CLLEAK_SIDE_PATH void Submission::stop_blocking() {
  is_blocking_ = false;
  if (command_.waits.empty()) return;
  record_([&](Recorder& recorder) {
    for (const WaitEntry& wait : command_.waits) {
      if (wait.id.is_user_event())
        recorder.commands.all().user_events.remove_waiter(wait, queue_index());
    }
  });
}

CLLEAK_SIDE_PATH bool Submission::own_event_was_refused(cl_int status) {
  if (status != CL_SUCCESS || event_ == untouched()) event_ = nullptr;
  // Every other error names something of the program's, and a second try would get it again.
  return status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY ||
         status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_EVENT ||
         status == CL_INVALID_VALUE || status == CL_INVALID_OPERATION;
}

// A queue from an extension function, or from before a fork. Its commands can still be followed.
CLLEAK_RARE_PATH void Submission::add_unseen_queue(Recorder& recorder) {
  if (recorder.objects.record_of(handle(queue_handle_)) != nullptr) return;  // there was no room
  if (recorder.quarantine.has(queue_handle_)) return;  // its next use must be a fault too
  constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const bool in_order =
      (info(driver.clGetCommandQueueInfo, queue_handle_, CL_QUEUE_PROPERTIES, out_of_order) &
       out_of_order) == 0;
  recorder.lifetimes.add({.handle = handle(queue_handle_),
                          .companion = recorder.commands.open_queue(0, in_order),
                          .creation_unseen = true});
  queue_ = queue_of(recorder, queue_handle_);
}

CLLEAK_HOT_PATH void Submission::command_accepted() {
  if (is_blocking_) stop_blocking();
  record_([&](Recorder& recorder) {
    call_number_ = take_serial(recorder, thread_);
    if (queue_ == nullptr) add_unseen_queue(recorder);
    command_.has_own_news = event_ != nullptr || blocking_ != Blocking::no;
    if (queue_ != nullptr) id_ = recorder.commands.add(*queue_, command_);
    if (event_ != nullptr && !wants_own_event_) add_event(recorder);
    if (queue_ == nullptr || !id_) return count_unlogged_command(recorder, queue_handle_);
    if (arguments_ != nullptr) {
      recorder.memory_users.add_launch(*arguments_, {id_, command_.stack}, queue_->is_in_order());
      if (recorder.host_buffers.any() &&
          (arguments_->take_news_for_host_buffers() || recorder.host_buffers.wants_every_launch() ||
           recorder.needed_memory))
        note_host_buffer_arguments(recorder);
    }
    if (blocking_ != Blocking::no || plan_.wants_event() || names_allocation_ || has_host_pointer_)
      follow_up(recorder);
  });
  // The driver keeps an event for as long as its command and callbacks need it.
  if (wants_own_event_ && event_ != nullptr) {
    const KeepErrno keep_errno;
    driver.clReleaseEvent(event_);
  }
}

void Submission::add_event(Recorder& recorder) const {
  recorder.lifetimes.add({.handle = handle(event_),
                          .stack = command_.stack,
                          .call_number = call_number_,
                          .kernel_name = command_.kernel_name,
                          .command = id_,
                          .parent = handle(queue_handle_),
                          .ignored = ignore_scope::is_open()});
  recorder.creations.add(handle(event_), call_number_);
}

CLLEAK_SIDE_PATH void Submission::follow_up(Recorder& recorder) {
  if (blocking_ != Blocking::no) {
    const bool finished = blocking_ == Blocking::until_finished;
    return wait_.reach(recorder, {id_}, finished ? Outcome::finished : Outcome::covered);
  }
  if (names_allocation_ && arguments_ != nullptr) {
    for (const KernelArgument& argument : arguments_->lock()) uses_pointer(argument.pointer);
  }
  if (has_host_pointer_) recorder.host_transfers.add_fill(id_, all_addresses);
  if (plan_.wants_event()) follow(recorder, plan_, id_, event_);
  if (names_allocation_ && event_ != nullptr)
    keep_allocation_user(*queue_, {event_, id_, command_.stack, command_.kernel_name});
}

CLLEAK_SIDE_PATH void Submission::uses_pointer(const void* pointer) const {
  record_([&](Recorder& recorder) {
    if (const ObjectRecord* allocation = recorder.allocations.at(pointer))
      uses(identity_of(*allocation).handle);
  });
}

void Submission::maps(cl_mem object, cl_map_flags flags, AddressRange range,
                      std::uint64_t bytes) const {
  uses(handle(object), flags == CL_MAP_READ ? Access::reads : Access::writes, 1);
  record_([&](Recorder& recorder) {
    if (const ObjectRecord* mapped = mapped_object(recorder, object, range.start))
      recorder.mappings.open(identity_of(*mapped), range, command_.stack, bytes);
    if (object != nullptr && blocking_ == Blocking::no && id_)
      recorder.host_transfers.add_fill(id_, range);
  });
}

void before_unmap(cl_mem object, const void* pointer) {
  record([&](Recorder& recorder) {
    if (!recorder.host_transfers.any()) return;
    if (const ObjectRecord* mapped = recorder.objects.record_of(handle(object)))
      recorder.host_transfers.stop_watching(
          recorder.mappings.range_of(identity_of(*mapped), pointer));
  });
}

void Submission::unmaps(cl_mem object, const void* pointer) const {
  uses(handle(object), Access::reads, -1);
  record_([&](Recorder& recorder) {
    if (const ObjectRecord* mapped = mapped_object(recorder, object, address_of({pointer})))
      recorder.mappings.close(identity_of(*mapped), pointer);
  });
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Submission::uses(Handle memory, Access access,
                                                       int mappings) const {
  if (!id_) return;
  record_([&](Recorder& recorder) {
    ObjectRecord* known = recorder.objects.record_of(memory);
    if (known == nullptr) return;
    const Storage storage = recorder.objects.storage_of(*known);
    recorder.memory_users.add(storage, {id_, command_.stack}, queue_->is_in_order(), mappings);
    if (!recorder.host_buffers.any()) return;
    const HostBuffers::Use use{storage.call_number, access};
    if (mappings == 0) recorder.host_buffers.note_uses({&use, 1});
    if (mappings > 0) recorder.host_buffers.note_map(use);
    // Many programs free the memory straight after an unmap, which seldom touches it.
    if (mappings >= 0) note_needed_object(recorder, storage.call_number);
  });
}

void Submission::uses(cl_semaphore_khr semaphore) const {
  record_([&](Recorder& recorder) {
    recorder.objects.with_record(handle(semaphore),
                                 [&](ObjectRecord& known, Index) { known.last_command = id_; });
  });
}

void Submission::legacy_barrier_accepted() {
  record_([&](Recorder& recorder) {
    counters::add(recorder.ledger.header().other_commands);
    if (queue_ == nullptr) add_unseen_queue(recorder);
    expect_unlogged_waits(recorder);
    if (queue_ != nullptr) queue_->add_legacy_barrier(command_);
  });
}

}  // namespace clleak::layer
