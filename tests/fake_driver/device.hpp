// Finishes commands, as the script says. The caller holds the driver's lock.
#pragma once

#include "objects.hpp"

namespace fake {

// Its parent is its queue.
void submit(const Ref& command);
// Returns whether there was anything to flush.
bool flush(const Ref& queue);
void finish_queue(const Ref& queue);
void finish_flushed_queues();
// Runs all that can run, on any queue.
void run_all();
void finish_event(const Ref& event);

void set_final_status(const Ref& event, cl_int status);
void call_back(std::function<void()> callback);

// An error, once a kernel has crashed the device.
cl_int status_of_wait();

}  // namespace fake
