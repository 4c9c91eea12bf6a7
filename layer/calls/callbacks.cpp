#include "layer/calls/callbacks.hpp"

#include <utility>

#include "layer/calls/lookups.hpp"
#include "layer/calls/wait.hpp"
#include "layer/calls/wait_calls.hpp"

namespace clleak::layer {
namespace {

thread_local const InCallback* innermost_callback = nullptr;

// The wait is recorded first, since the program's callback may let it exit.
void CL_CALLBACK note_wait_then_call_back(cl_event event, cl_int status, void* data) {
  const auto callback = ProgramsCallback<EventCallback>::take(data);
  record([&](Recorder& recorder) {
    Wait().reach(recorder, {callback.id}, outcome_of(status));
    if (callback.is_for_running) note_running(recorder);
  });
  const InCallback in_callback(event);
  callback.function(event, status, callback.data);
}

}  // namespace

InCallback::InCallback(cl_event event)
    : event_(event), outer_(std::exchange(innermost_callback, this)) {}

InCallback::~InCallback() { innermost_callback = outer_; }

bool InCallback::any() { return innermost_callback != nullptr; }

bool InCallback::has(const void* event) {
  const InCallback* callback = innermost_callback;
  while (callback != nullptr && callback->event_ != event) callback = callback->outer_;
  return callback != nullptr;
}

cl_int set_event_callback(cl_event event, cl_int status, EventCallback callback, void* data) {
  ProgramsCallback<EventCallback>* wrapped = nullptr;
  record([&](Recorder& recorder) {
    if (callback == nullptr) return;
    note_watched(recorder, event);
    const CommandId id = status == CL_COMPLETE ? command_of(recorder, event) : CommandId();
    if (Queue* queue = recorder.commands.queue(id.queue())) queue->expect_indirect_wait();
    wrapped = new ProgramsCallback<EventCallback>{callback, data, id, status == CL_RUNNING};
  });
  if (wrapped == nullptr) return driver.clSetEventCallback(event, status, callback, data);
  const cl_int result = driver.clSetEventCallback(event, status, note_wait_then_call_back, wrapped);
  if (result != CL_SUCCESS) delete wrapped;
  return result;
}

}  // namespace clleak::layer
