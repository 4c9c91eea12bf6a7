// The calls through which the program waits for commands or learns that they have finished.
#pragma once

#include "layer/calls/driver.hpp"
#include "layer/calls/wait.hpp"

namespace clleak::layer {

// Each forwards the call that it is named after.
cl_int finish(cl_command_queue queue);
cl_int flush(cl_command_queue queue);
cl_int wait_for_events(cl_uint count, const cl_event* events);
cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* size_out);
cl_int get_event_profiling_info(cl_event event, cl_profiling_info name, size_t size, void* value,
                                size_t* size_out);
cl_int set_user_event_status(cl_event event, cl_int status);
cl_int set_command_queue_property(cl_command_queue queue, cl_command_queue_properties properties,
                                  cl_bool enable, cl_command_queue_properties* old_properties);

// The program is about to free the allocation with a call that waits for its commands.
void note_blocking_free(const char* call, const void* pointer, Wait& wait);
// A call is about to flush the queue without waiting. Returns null for an unknown queue.
Queue* note_flush(cl_command_queue queue);

// A program that watches a command may keep memory for it until it sees that command end.
void note_watched(Recorder& recorder, cl_event event);
// The program has seen that a command is running, and so that all which it waited for have ended.
void note_running(Recorder& recorder);

}  // namespace clleak::layer
