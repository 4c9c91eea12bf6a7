// The layer keeps a reference to a few events, in order to ask the driver whether they have
// finished.
#pragma once

#include "layer/hooks/driver.hpp"
#include "layer/recorder.hpp"

namespace clleak::layer {

// Returns whether the driver will tell when the command ends.
bool ask_for_callback(Ticket command, cl_event event);

// Takes over a reference to the event of a command that has no callback, in case none follows it.
void keep_latest(Recorder& recorder, Ticket command, cl_event event);
void drop_latest(Recorder& recorder, Index queue);
// Gives that command its callback after all.
void follow_latest(Recorder& recorder, Index queue);

// A missing or late callback must not pass for a backlog, so a queue that looks deep is asked now
// and then. Call it after each enqueue, while its event is valid.
void probe_queue(Recorder& recorder, Ticket command, cl_event event);

// For a command that names an allocation, which the program may free too soon.
void keep_witness(Recorder& recorder, Ticket command, cl_event event);
bool is_seen_unfinished(Recorder& recorder, Ticket command);

// The references must not outlast the program's own on the queue, or they would keep the context
// alive.
void let_go_of_events(Recorder& recorder, Index queue);

int layers_references(Recorder& recorder, cl_event event);

}  // namespace clleak::layer
