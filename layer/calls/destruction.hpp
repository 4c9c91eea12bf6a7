// Learns when the driver really destroys a memory object, through a destructor callback.
#pragma once

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// Notes what a new queue's device means for the memory figures. Intel's GPU driver waits for the
// device before it destroys an object that has such a callback, so there only idle objects get one.
void note_device(Recorder& recorder, cl_device_id device);

// Call it once the last release has been counted, and before it is forwarded.
void watch_destruction(Recorder& recorder, ledger::ObjectRecord& object);

}  // namespace clleak::layer
