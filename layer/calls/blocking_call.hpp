#pragma once

#include <utility>

#include "layer/calls/callbacks.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// Shows in the ledger that this thread waits, from `enter` until `leave` or the end of the scope.
class BlockingCall : ScopeGuard {
 public:
  BlockingCall() = default;
  ~BlockingCall() { leave(); }

  void enter(Recorder& recorder, const BlockingCalls::Call& call) {
    recorder_ = &recorder;
    index_ = recorder.blocking_calls.enter(call, flushing_thread());
  }

  void leave() {
    if (index_ != 0) remove_record();
  }

 private:
  // A callback nested in the call may fork, and the child must leave its parent's record alone.
  CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void remove_record() {
    record([&, index = std::exchange(index_, 0)](Recorder& recorder) {
      if (&recorder == recorder_) recorder.blocking_calls.leave(index);
    });
  }

  const Recorder* recorder_ = nullptr;
  Index index_ = 0;
};

}  // namespace clleak::layer
