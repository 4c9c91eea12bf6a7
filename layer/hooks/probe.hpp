// A missing or late callback must not pass for a backlog. So once a queue looks deep, the layer
// keeps a reference to one of its events, and now and then asks the driver whether it has finished.
#pragma once

#include "layer/hooks/driver.hpp"
#include "layer/recorder.hpp"

namespace clleak::layer {

// After each enqueue, while its event is valid.
void probe_queue(Recorder& recorder, Ticket command, cl_event event);

// The reference must not outlast the program's own on the queue, or it would keep the context
// alive.
void drop_probe(Recorder& recorder, Index queue);

// Whether the layer holds a reference to it.
bool is_probe(Recorder& recorder, cl_event event);

}  // namespace clleak::layer
