// The layer keeps a reference to a few events, in order to ask the driver whether they have
// finished.
#pragma once

#include "layer/hooks/driver.hpp"
#include "layer/recorder.hpp"

namespace clleak::layer {

// A missing or late callback must not pass for a backlog, so a queue that looks deep is asked now
// and then. Call it after each enqueue, while its event is valid.
void probe_queue(Recorder& recorder, Ticket command, cl_event event);

// For a command that names an allocation, which the program may free too soon.
void keep_witness(Recorder& recorder, Ticket command, cl_event event);
bool is_seen_unfinished(Recorder& recorder, Ticket command);

// The references must not outlast the program's own on the queue, or they would keep the context
// alive.
void drop_kept_events(Recorder& recorder, Index queue);

int layers_references(Recorder& recorder, cl_event event);

}  // namespace clleak::layer
