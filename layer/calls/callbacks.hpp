// The program's own callbacks. The layer passes the driver its own in their place, since each tells
// the program that some commands have finished.
#pragma once

#include <cstdint>
#include <optional>

#include "layer/calls/callback_stubs.hpp"
#include "layer/calls/driver.hpp"
#include "layer/heap/interposer_link.hpp"
#include "layer/ledger/thread_records.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// Marks the calling thread as inside such a callback, for as long as it lives.
class InCallback : ScopeGuard {
 public:
  // With no event, the driver has ordered the callback after commands that the layer cannot name.
  explicit InCallback(cl_event event = nullptr);
  ~InCallback();

  static bool any();
  // The event that a callback gets is valid there, even if the program has released it.
  static bool has(const void* event);
  static bool follows_unknown_commands() { return has(nullptr); }
  // What BlockingCalls::Call::in_callback_of is for the calling thread.
  static std::optional<ledger::BlockingCallRecord::Command> origin(Recorder& recorder);

 private:
  cl_event event_;
  const InCallback* outer_;
  // The driver may run it inside a call of the program's, which goes on after the callback's own.
  ThreadRecord& thread_ = ThreadRecords::own();
  ledger::CallState call_around_ = thread_.call;
  RunningScope in_programs_code_{heap::Running::callback};
};

// Who flushes, for UnflushedWaits. A driver may run a callback on a thread that is still waiting.
inline std::uint64_t flushing_thread() { return InCallback::any() ? 0 : this_thread_id(); }

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

// It forwards the call that it is named after.
cl_int set_event_callback(cl_event event, cl_int status, EventCallback callback, void* data);

// For a callback that runs once the commands that need some memory have finished. Programs free
// host memory there. The layer does not know which commands those are.
template <class... Arguments>
struct AfterUnknownCommands {
  using Function = void(CL_CALLBACK*)(Arguments..., void*);

  // As CallbackStubs::pass.
  static cl_int pass(Function callback, void* data, auto forward) {
    return CallbackStubs<run, Arguments...>::pass(callback, data, forward);
  }

 private:
  CLLEAK_SIDE_PATH static void run(Function callback, Arguments... arguments, void* data) {
    record([](Recorder& recorder) { recorder.stop_watching_host_memory(); });
    const InCallback in_callback;
    callback(arguments..., data);
  }
};

}  // namespace clleak::layer
