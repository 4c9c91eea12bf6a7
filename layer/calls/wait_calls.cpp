#include "layer/calls/wait_calls.hpp"

#include <cstring>
#include <utility>
#include <vector>

#include "layer/calls/call_under_way.hpp"
#include "layer/calls/callbacks.hpp"
#include "layer/calls/completion.hpp"
#include "layer/calls/failed_calls.hpp"
#include "layer/calls/failed_polls.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

// Looks up what the events stand for. The call's `awaited` is left to the caller.
std::vector<Awaited> look_up_events(Recorder& recorder, std::span<const cl_event> events,
                                    BlockingCalls::Call& call) {
  std::vector<Awaited> commands;
  commands.reserve(events.size());
  for (cl_event event : events) {
    const auto [id, enqueue] =
        recorder.objects.with_record(handle(event), [](const ObjectRecord& known, Index) {
          return std::pair(known.last_command,
                           ledger::BlockingCallRecord::Command{known.stack, known.kernel_name});
        });
    if (id.is_user_event()) {
      expect_user_event(recorder, id, event);
      call.own_waits.push_back({{id}});
    } else if (id) {
      commands.push_back({id});
      if (call.command.stack == 0 || recorder.commands.waited(id) == Waited::no)
        call.command = enqueue;
    }
  }
  return commands;
}

}  // namespace

void note_watched(Recorder& recorder, cl_event event) {
  const Index stack = recorder.objects.with_record(
      handle(event), [](const ObjectRecord& known, Index) { return known.stack; });
  counters::set(recorder.ledger.at<ledger::StackRecord>(stack).is_watched, std::uint64_t{1});
}

void note_running(Recorder& recorder) { recorder.stop_watching_host_memory(); }

cl_int finish(cl_command_queue queue) {
  const CallRecorder record_step;
  Awaited commands{{}, Awaited::Scope::whole_queue};
  Index stack = 0;
  Wait wait;
  record_step([&](Recorder& recorder) {
    stack = locate_call(recorder.stacks.capture("clFinish", ObjectType::queue));
    if (Queue* known = queue_of(recorder, queue)) {
      if (known->may_be_far_ahead()) ask_if_due(recorder, *known);
      commands.id = {known->index(), known->position()};
    }
    wait.block(recorder, {.stack = stack, .awaited = {&commands, 1}});
  });
  const cl_int result = driver.clFinish(queue);
  // This comes first, since the failure shows the commands that are unwaited.
  if (result != CL_SUCCESS)
    note_failure("clFinish", record_step.if_current(stack), result, NamedHandles(queue),
                 {.is_wait = true});
  if (commands.id)
    record_step([&](Recorder& recorder) { wait.reach(recorder, commands, outcome_of(result)); });
  return result;
}

// The layer's questions follow the flush, so that they find nothing left to flush.
cl_int flush(cl_command_queue queue) {
  const CallRecorder record_step;
  Queue* known = note_flush(queue);
  bool asks = false;
  if (known != nullptr)
    record_step([&](Recorder&) {
      asks = known->questions()->offer_free_question(known->flushed_before());
    });
  const cl_int result = driver.clFlush(queue);
  if (asks && result == CL_SUCCESS)
    record_step([&](Recorder& recorder) { ask(recorder, *known, Occasion::flush); });
  return result;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const CallRecorder record_step;
  std::vector<Awaited> commands;  // looked up first, since a callback may release the events
  Index stack = 0;
  Wait wait;
  record_step([&](Recorder& recorder) {
    stack = locate_call(recorder.stacks.capture("clWaitForEvents", ObjectType::event));
    BlockingCalls::Call call{stack, ObjectType::event};
    call.awaited = commands = look_up_events(recorder, event_list(count, events), call);
    Queue* queue = commands.empty() ? nullptr : recorder.commands.queue(commands.back().id.queue());
    if (queue != nullptr && queue->may_be_far_ahead()) ask_if_due(recorder, *queue);
    wait.block(recorder, std::move(call));
  });
  const cl_int result = driver.clWaitForEvents(count, events);
  if (result != CL_SUCCESS) {
    note_failure("clWaitForEvents", record_step.if_current(stack), result,
                 NamedHandles(count, events), {.is_wait = true});
  }
  if (result != CL_SUCCESS && result != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return result;
  record_step([&](Recorder& recorder) {
    for (const Awaited& command : commands) wait.reach(recorder, command, outcome_of(result));
    if (result != CL_SUCCESS && count == 1) note_failed_poll(recorder, stack, *events, 0);
  });
  return result;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* size_out) {
  const cl_int result = driver.clGetEventInfo(event, name, size, value, size_out);
  cl_int number = 0;
  if (result != CL_SUCCESS || value == nullptr || size < sizeof number) return result;
  std::memcpy(&number, value, sizeof number);
  record([&](Recorder& recorder) {
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && number <= CL_COMPLETE) {
      Wait().reach(recorder, {command_of(recorder, event)}, outcome_of(number));
      if (number < CL_COMPLETE) {
        note_failed_poll(recorder, recorder.stacks.capture("clGetEventInfo", ObjectType::event),
                         event, number);
      }
    } else if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
      note_watched(recorder, event);
      if (number == CL_RUNNING) note_running(recorder);
    } else if (name == CL_EVENT_REFERENCE_COUNT) {
      number -= layers_references(recorder, event);
      std::memcpy(value, &number, sizeof number);
    }
  });
  return result;
}

// A command has its end time only once it is complete. Some drivers differ, so it is no proof.
cl_int get_event_profiling_info(cl_event event, cl_profiling_info name, size_t size, void* value,
                                size_t* size_out) {
  const cl_int result = driver.clGetEventProfilingInfo(event, name, size, value, size_out);
  if (result != CL_SUCCESS || value == nullptr || name < CL_PROFILING_COMMAND_END) return result;
  record([&](Recorder& recorder) {
    Wait().reach(recorder, {command_of(recorder, event)}, Outcome::covered, false);
  });
  return result;
}

// Recorded first, since the callbacks that it sets off may release the event or end the program.
cl_int set_user_event_status(cl_event event, cl_int status) {
  record([&](Recorder& recorder) {
    if (status > CL_COMPLETE) return;
    CommandId id;
    const bool has_record =
        recorder.objects.with_record(handle(event), [&](ObjectRecord& known, Index) {
          if (known.last_command.is_user_event()) id = std::exchange(known.last_command, {});
          return true;
        });
    if (!has_record) id = recorder.commands.all().user_events.released_event_at(event);
    Wait().set_user_event(recorder, id, status < CL_COMPLETE);
  });
  return driver.clSetUserEventStatus(event, status);
}

cl_int set_command_queue_property(cl_command_queue queue, cl_command_queue_properties properties,
                                  cl_bool enable, cl_command_queue_properties* old_properties) {
  const cl_int result = driver.clSetCommandQueueProperty(queue, properties, enable, old_properties);
  if (result != CL_SUCCESS || (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0)
    return result;
  record([&](Recorder& recorder) {
    if (Queue* known = queue_of(recorder, queue)) known->set_in_order(enable == CL_FALSE);
  });
  return result;
}

void note_blocking_free(const char* call, const void* pointer, Wait& wait) {
  record([&](Recorder& recorder) {
    recorder.memory_users.catch_up();
    const auto allocation = recorder.objects.find(svm_handle(pointer));
    if (!allocation) return;
    std::vector<Awaited> users;
    for (const CommandId user : recorder.memory_users.users_of(*allocation)) {
      if (recorder.commands.waited(user) != Waited::yes ||
          recorder.commands.log_of(user)->may_be_unfinished(user.number()))
        users.push_back({user});
    }
    if (users.empty()) return;
    wait.block(recorder,
               {recorder.stacks.capture(call, allocation->type), allocation->type, users});
    for (const Awaited& user : users) wait.reach(recorder, user, Outcome::covered);
  });
}

Queue* note_flush(cl_command_queue queue) {
  Queue* known = nullptr;
  record([&](Recorder& recorder) {
    known = queue_of(recorder, queue);
    if (known != nullptr) recorder.blocking_calls.note_flush(*known, flushing_thread());
  });
  return known;
}

}  // namespace clleak::layer
