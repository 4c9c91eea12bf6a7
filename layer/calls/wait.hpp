#pragma once

#include "layer/process/process.hpp"

namespace clleak::layer {

// One call or callback through which the program waits for commands, or learns that they have
// ended. It tells each checker, so it must end before the program regains control.
//
// Each of these counts as the program's wait:
// - clFinish counts for all that was enqueued on that queue before it.
// - A completion callback, clWaitForEvents, a status of CL_COMPLETE, an end time from profiling,
//   and a blocking transfer or map count for that command. They also count for its wait list and
//   the signal of its semaphore, on any queue, and on an in-order queue for the earlier commands.
// - Any of those for a marker or barrier with no wait list counts for all earlier commands, even
//   out of order.
// - clMemBlockingFreeINTEL counts for the commands that name the memory.
// - A user event that is set to an error counts for the commands that it aborts.
class Wait : ScopeGuard {
 public:
  Wait() = default;
  ~Wait() {
    if (recorder_ != nullptr) end();
  }

  // The thread is about to block. The ledger shows that until the end of the scope.
  void block(Recorder& recorder, BlockingCalls::Call call);
  [[nodiscard]] bool has_blocked() const { return has_blocked_; }
  // These commands have ended. Commands::learn says what `are_named` is.
  void reach(Recorder& recorder, Awaited commands, Outcome outcome, bool are_named = true);
  // The program sets a user event. If that has failed, the commands behind it end unfinished.
  void set_user_event(Recorder& recorder, CommandId event, bool has_failed);

 private:
  void end() const;

  const Recorder* recorder_ = nullptr;  // null until there is something to tell
  Index blocking_call_ = 0;
  bool has_blocked_ = false;
};

}  // namespace clleak::layer
