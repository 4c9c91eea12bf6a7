#include "layer/calls/wait.hpp"

#include "common/platform/inlining.hpp"
#include "common/platform/process_exit.hpp"
#include "layer/calls/call_under_way.hpp"
#include "layer/calls/callbacks.hpp"
#include "layer/calls/completion.hpp"

namespace clleak::layer {
namespace {

void note_end_of_thread(void* /*unused*/) {
  record([](Recorder& recorder) { recorder.unflushed_waits.make_final(0, this_thread_id()); });
}

}  // namespace

void Wait::block(Recorder& recorder, BlockingCalls::Call call) {
  recorder_ = &recorder;
  has_blocked_ = true;
  locate_call(call.stack);
  call.in_callback_of = InCallback::origin(recorder);
  blocking_call_ = recorder.blocking_calls.enter(call, flushing_thread());
  if (recorder.unflushed_waits.any_open()) call_at_end_of_thread(note_end_of_thread);
}

CLLEAK_SIDE_PATH void Wait::reach(Recorder& recorder, Awaited commands, Outcome outcome,
                                  bool are_named) {
  recorder_ = &recorder;
  recorder.commands.learn(commands, {outcome, Source::program}, are_named);
  // In a callback, and so in a poll, it may not be safe to call the driver.
  if (has_blocked_) release_spent_events(*recorder.commands.queue(commands.id.queue()));
}

void Wait::set_user_event(Recorder& recorder, CommandId event, bool has_failed) {
  recorder_ = &recorder;
  const UserEvents::Change change = recorder.commands.all().user_events.status_set(event);
  const auto aborted = recorder.commands.user_event_changed(change, has_failed);
  if (!aborted.empty()) recorder.enqueued_frees.take_back(aborted);
  recorder.blocking_calls.drop_removed_causes();
  if (change.event) recorder.host_transfers.sample_gated_writes(event);
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Wait::end() const {
  record([&](Recorder& recorder) {
    // A callback nested in the call may fork, and the child must leave its parent's record alone.
    if (&recorder != recorder_) return;
    recorder.blocking_calls.leave(blocking_call_);
    if (recorder.host_transfers.any()) recorder.host_transfers.settle();
    recorder.live_memory.follow_held_bytes();
    if (has_blocked_) recorder.history.sample_if_due();
  });
}

}  // namespace clleak::layer
