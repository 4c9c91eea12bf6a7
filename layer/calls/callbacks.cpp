#include "layer/calls/callbacks.hpp"

#include <utility>

#include "layer/calls/lookups.hpp"
#include "layer/calls/wait.hpp"
#include "layer/calls/wait_calls.hpp"

namespace clleak::layer {
namespace {

thread_local const InCallback* innermost_callback = nullptr;

void note_completion(Recorder& recorder, cl_event event, cl_int status) {
  for (const CommandId id : recorder.callback_commands.of(event)) {
    Wait().reach(recorder, {id}, outcome_of(status));
    // Only now, or a second callback on another thread could overtake the checks of that wait.
    recorder.callback_commands.remove(event, id);
  }
}

// What the callback tells the program is recorded first, since it may let the program exit.
template <cl_int awaited>
CLLEAK_SIDE_PATH void run_event_callback(EventCallback callback, cl_event event, cl_int status,
                                         void* data) {
  record([&](Recorder& recorder) {
    if (awaited == CL_COMPLETE) note_completion(recorder, event, status);
    if (awaited == CL_RUNNING) note_running(recorder);
  });
  const InCallback in_callback(event);
  callback(event, status, data);
}

template <cl_int awaited>
cl_int pass_event_callback(cl_event event, cl_int status, EventCallback callback, void* data) {
  return CallbackStubs<run_event_callback<awaited>, cl_event, cl_int>::pass(
      callback, data,
      [&](auto... own) { return driver.clSetEventCallback(event, status, own...); });
}

}  // namespace

InCallback::InCallback(cl_event event)
    : event_(event), outer_(std::exchange(innermost_callback, this)) {
  counters::set(thread_.callbacks, counters::get(thread_.callbacks) + 1);
}

InCallback::~InCallback() {
  innermost_callback = outer_;
  counters::set(thread_.callbacks, counters::get(thread_.callbacks) - 1);
  if (call_around_.word == 0) return;
  ledger::CallState& call = thread_.call;
  for (std::size_t i = 0; i < call.handles.size(); ++i)
    store_as_sole_writer(call.handles.at(i), call_around_.handles.at(i));
  store_as_sole_writer(call.stack, call_around_.stack);
  store_as_sole_writer(call.word, call_around_.word);
}

// The program may have released the event long ago, but its address has no other owner yet.
std::optional<ledger::BlockingCallRecord::Command> InCallback::origin(Recorder& recorder) {
  if (!any()) return {};
  return recorder.objects.with_any_record(
      innermost_callback->event_, [](auto&, const ObjectRecord& event, Index) {
        return ledger::BlockingCallRecord::Command{event.stack, event.kernel()};
      });
}

bool InCallback::any() { return innermost_callback != nullptr; }

bool InCallback::has(const void* event) {
  const InCallback* callback = innermost_callback;
  while (callback != nullptr && callback->event_ != event) callback = callback->outer_;
  return callback != nullptr;
}

cl_int set_event_callback(cl_event event, cl_int status, EventCallback callback, void* data) {
  CommandId id;
  record([&](Recorder& recorder) {
    if (callback == nullptr) return;
    note_watched(recorder, event);
    const CommandId command = status == CL_COMPLETE ? command_of(recorder, event) : CommandId();
    if (Queue* queue = recorder.commands.queue(command.queue())) {
      queue->expect_indirect_wait(command.number());
      recorder.callback_commands.add(event, id = command);
    }
  });
  if (status == CL_RUNNING) return pass_event_callback<CL_RUNNING>(event, status, callback, data);
  if (!id)
    return pass_event_callback<CL_SUBMITTED>(event, status, callback, data);  // tells nothing
  const cl_int result = pass_event_callback<CL_COMPLETE>(event, status, callback, data);
  if (result != CL_SUCCESS)
    record([&](Recorder& recorder) { recorder.callback_commands.remove(event, id); });
  return result;
}

}  // namespace clleak::layer
