// How the layer learns that commands have finished: from event callbacks, and by asking for the
// status of the few events that it keeps a reference to.
#pragma once

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// Sets the layer's callback on the event. Returns whether the driver accepted it.
bool ask_for_callback(CommandId command, cl_event event);

// Takes over a reference to the event of a command that has no callback, in case none follows it.
void keep_latest(Recorder& recorder, CommandId command, cl_event event);
void drop_latest(Recorder& recorder, Index queue);
// Gives that command its callback after all.
void follow_latest(Recorder& recorder, Index queue);

// A missing or late callback must not pass for a backlog, so a queue that looks deep is asked now
// and then. Call it after each enqueue, while its event is valid.
void poll_queue(Recorder& recorder, CommandId command, cl_event event);

// Keeps the event of a command that names SVM or USM. If the program frees that memory, the event's
// status tells whether it did so too soon.
void keep_allocation_user(Recorder& recorder, CommandId command, cl_event event);
bool is_seen_unfinished(Recorder& recorder, CommandId command);

// The references must not outlast the program's own on the queue, or they would keep the context
// alive.
void release_kept_events(Recorder& recorder, Index queue);

// How many of the event's references are the layer's. The program must not see those.
int layers_references(Recorder& recorder, cl_event event);

}  // namespace clleak::layer
