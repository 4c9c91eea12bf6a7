// Learns when the driver really destroys a memory object, through a destructor callback.
#pragma once

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// Notes what a new queue's device means for the memory figures. Intel's GPU driver waits for the
// device before it destroys an object that has such a callback, so there only idle objects get one.
void note_device(Recorder& recorder, cl_device_id device);

// Whether the memory of a new context on that device must get no such callback at all.
bool rules_out_destructor_callbacks(Recorder& recorder, cl_device_id device);

// Call it once the last release has been counted, and before it is forwarded. `was_used` says
// whether any command has named the object.
void watch_destruction(Recorder& recorder, ledger::ObjectRecord& object, bool was_used);

}  // namespace clleak::layer
