#include "layer/calls/callbacks.hpp"

#include <memory>
#include <utility>

#include "layer/calls/lookups.hpp"
#include "layer/calls/wait_calls.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

thread_local const InCallback* innermost_callback = nullptr;

// It is freed by the call that the driver makes once.
template <class Function>
struct ProgramsCallback {
  Function function;
  void* data;
  CommandId id{};  // if the call means that this command has ended
  bool is_for_running = false;

  static ProgramsCallback take(void* wrapped) {
    return *std::unique_ptr<ProgramsCallback>(static_cast<ProgramsCallback*>(wrapped));
  }
};

// The wait is recorded first, since the program's callback may let it exit.
void CL_CALLBACK note_wait_then_call_back(cl_event event, cl_int status, void* data) {
  const auto callback = ProgramsCallback<EventCallback>::take(data);
  record([&](Recorder& recorder) {
    recorder.program_waited_for(callback.id, outcome_of(status));
    if (callback.is_for_running) note_running(recorder);
  });
  const InCallback in_callback(event);
  callback.function(event, status, callback.data);
}

// For a callback that runs once the commands that need some memory have finished. Programs free
// host memory there. The layer does not know which commands those are.
template <class... Arguments>
struct AfterUnknownCommands {
  using Function = void(CL_CALLBACK*)(Arguments..., void*);

  static void CL_CALLBACK call_back(Arguments... arguments, void* data) {
    const auto callback = ProgramsCallback<Function>::take(data);
    record([](Recorder& recorder) { recorder.host_transfers.stop_watching(all_addresses); });
    const InCallback in_callback;
    callback.function(arguments..., callback.data);
  }

  static void wrap(Function& callback, void*& data) {
    if (callback == nullptr) return;
    record([&](Recorder&) {
      data = new ProgramsCallback<Function>{callback, data};
      callback = call_back;
    });
  }

  static void unwrap(Function callback, void* data) {
    if (callback == call_back) ProgramsCallback<Function>::take(data);
  }
};

template <class Object>
cl_int set_destructor_callback(auto forward, Object object, DestructorCallback<Object> callback,
                               void* data) {
  AfterUnknownCommands<Object>::wrap(callback, data);
  const cl_int result = forward(object, callback, data);
  if (result != CL_SUCCESS) AfterUnknownCommands<Object>::unwrap(callback, data);
  return result;
}

using AfterSvmFree = AfterUnknownCommands<cl_command_queue, cl_uint, void**>;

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

cl_int set_memory_destructor_callback(cl_mem object, DestructorCallback<cl_mem> callback,
                                      void* data) {
  return set_destructor_callback(driver.clSetMemObjectDestructorCallback, object, callback, data);
}

cl_int set_context_destructor_callback(cl_context object, DestructorCallback<cl_context> callback,
                                       void* data) {
  return set_destructor_callback(driver.clSetContextDestructorCallback, object, callback, data);
}

void wrap(SvmFreeCallback& callback, void*& data) { AfterSvmFree::wrap(callback, data); }

void unwrap(SvmFreeCallback callback, void* data) { AfterSvmFree::unwrap(callback, data); }

}  // namespace clleak::layer
