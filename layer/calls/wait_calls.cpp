#include "layer/calls/wait_calls.hpp"

#include <cstring>
#include <memory>

#include "layer/calls/checks.hpp"
#include "layer/calls/completion.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

struct ProgramsCallback {
  EventCallback function;
  void* data;
  CommandId id;  // if the call means that this command has ended
};

// The wait is recorded first, since the program's callback may let it exit.
void CL_CALLBACK note_wait_then_call_back(cl_event event, cl_int status, void* data) {
  const ProgramsCallback callback =
      *std::unique_ptr<ProgramsCallback>(static_cast<ProgramsCallback*>(data));
  record([&](Recorder& recorder) {
    recorder.commands.program_waited_for(callback.id, outcome_of(status));
  });
  const InEventCallback in_callback(event);
  callback.function(event, status, callback.data);
}

// A program that watches a command may keep memory for it until it sees that command end.
void note_watched(Recorder& recorder, cl_event event) {
  const Index stack = recorder.objects.with_record(
      handle(event), [](const ObjectRecord& known, Index) { return known.stack; });
  counters::set(recorder.ledger.at<ledger::StackRecord>(stack).is_watched, std::uint64_t{1});
}

}  // namespace

cl_int finish(cl_command_queue queue) {
  const CallRecorder record_step;
  Queue* known = nullptr;
  std::uint64_t position = 0;
  record_step([&](Recorder& recorder) {
    recorder.stacks.capture("clFinish", ObjectType::queue);  // in case it is a late call
    known = queue_of(recorder, queue);
    if (known == nullptr) return;
    if (known->may_be_far_ahead()) ask_if_due(recorder, *known);
    position = known->position();
  });
  const cl_int result = driver.clFinish(queue);
  record_step([&](Recorder& recorder) {
    if (known == nullptr) return;
    const Outcome outcome = result == CL_SUCCESS ? Outcome::finished : Outcome::covered;
    recorder.commands.program_waited_for_queue(*known, position, outcome);
    release_spent_events(*known);
    recorder.history.sample_if_due();
  });
  return result;
}

// The layer's questions follow the flush, so that they find nothing left to flush.
cl_int flush(cl_command_queue queue) {
  const CallRecorder record_step;
  Queue* to_ask = nullptr;
  record_step([&](Recorder& recorder) {
    Queue* known = queue_of(recorder, queue);
    if (known != nullptr && known->count_flush(known->position())) to_ask = known;
  });
  const cl_int result = driver.clFlush(queue);
  if (to_ask != nullptr && result == CL_SUCCESS)
    record_step([&](Recorder& recorder) { ask_after_flush(recorder, *to_ask); });
  return result;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const CallRecorder record_step;
  std::vector<CommandId> ids;  // looked up first, since a callback may release the events
  record_step([&](Recorder& recorder) {
    ids = commands_of(recorder, event_list(count, events));
    Queue* queue = ids.empty() ? nullptr : recorder.commands.queue(ids.back().queue());
    if (queue != nullptr && queue->may_be_far_ahead()) ask_if_due(recorder, *queue);
  });
  const cl_int result = driver.clWaitForEvents(count, events);
  if (result != CL_SUCCESS && result != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return result;
  record_step([&](Recorder& recorder) {
    const Outcome outcome = result == CL_SUCCESS ? Outcome::finished : Outcome::covered;
    for (const CommandId id : ids) {
      recorder.commands.program_waited_for(id, outcome);
      if (Queue* queue = recorder.commands.queue(id.queue())) release_spent_events(*queue);
    }
    recorder.history.sample_if_due();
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
      recorder.commands.program_waited_for(command_of(recorder, event), outcome_of(number));
    } else if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
      note_watched(recorder, event);
    } else if (name == CL_EVENT_REFERENCE_COUNT) {
      number -= layers_references(recorder, event);
      std::memcpy(value, &number, sizeof number);
    }
  });
  return result;
}

// A command has its end time only once it is complete. Not every driver keeps to that, so it is no
// proof.
cl_int get_event_profiling_info(cl_event event, cl_profiling_info name, size_t size, void* value,
                                size_t* size_out) {
  const cl_int result = driver.clGetEventProfilingInfo(event, name, size, value, size_out);
  if (result != CL_SUCCESS || value == nullptr || name < CL_PROFILING_COMMAND_END) return result;
  record([&](Recorder& recorder) {
    const CommandId id = command_of(recorder, event);
    recorder.commands.learn_indirectly(id, {Outcome::covered, Source::program});
  });
  return result;
}

cl_int set_event_callback(cl_event event, cl_int status, EventCallback callback, void* data) {
  ProgramsCallback* wrapped = nullptr;  // freed by the call that the driver makes once
  record([&](Recorder& recorder) {
    if (callback == nullptr) return;
    note_watched(recorder, event);
    const CommandId id = status == CL_COMPLETE ? command_of(recorder, event) : CommandId();
    if (Queue* queue = recorder.commands.queue(id.queue())) queue->expect_indirect_wait();
    wrapped = new ProgramsCallback{callback, data, id};
  });
  if (wrapped == nullptr) return driver.clSetEventCallback(event, status, callback, data);
  const cl_int result = driver.clSetEventCallback(event, status, note_wait_then_call_back, wrapped);
  if (result != CL_SUCCESS) delete wrapped;
  return result;
}

// Recorded first, since the callbacks that it sets off may release the event or end the program.
cl_int set_user_event_status(cl_event event, cl_int status) {
  record([&](Recorder& recorder) {
    if (status > CL_COMPLETE) return;
    UserEvents& user_events = recorder.commands.all().user_events;
    CommandId id;
    const bool has_record =
        recorder.objects.with_record(handle(event), [&](ObjectRecord& known, Index) {
          if (known.last_command.is_user_event()) id = std::exchange(known.last_command, {});
          return true;
        });
    if (!has_record) id = user_events.released_event_at(event);
    recorder.commands.user_event_changed(user_events.status_set(id), status < CL_COMPLETE);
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

void note_blocking_free(const void* pointer) {
  record([&](Recorder& recorder) {
    const auto allocation = recorder.objects.find(svm_handle(pointer));
    if (!allocation) return;
    for (const CommandId user : recorder.memory_users.in_flight(*allocation))
      recorder.commands.program_waited_for(user, Outcome::covered);
  });
}

}  // namespace clleak::layer
