// The layer's own questions to the driver: event callbacks, and status queries of the few events
// that it keeps a reference to. commands/asking decides when to ask.
#pragma once

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// Asks the question that is due, if any, and returns what to do for the next command. Call it
// before an enqueue or a wait, if the program may be far ahead of the queue.
Plan ask_if_due(Recorder& recorder, Queue& queue);

// Does what the plan wants with the event of a new command.
void follow(Recorder& recorder, const Plan& plan, CommandId command, cl_event event);

// Asks about the samples, oldest first, and returns what is proven unfinished. A question that may
// flush stops at the first answer.
Work ask(Recorder& recorder, Queue& queue, Occasion occasion);

// Keeps the event of a command that names SVM or USM. If the program frees that memory, the event's
// status tells whether it did so too soon.
void keep_allocation_user(Queue& queue, const KeptEvent& user);
// It has no event unless the driver says that the command is unfinished.
KeptEvent find_unfinished_user(Queue& queue, CommandId command);

// The references must not outlast the program's own on the queue, or they would keep the context
// alive. Call it before the driver sees the last release.
void prepare_queue_release(Recorder& recorder, Queue& queue);
// Call it after a wait. On some drivers an event keeps even a finished command's buffers.
void release_spent_events(Queue& queue);

// How many of the event's references are the layer's. The program must not see those.
int layers_references(Recorder& recorder, cl_event event);

}  // namespace clleak::layer
