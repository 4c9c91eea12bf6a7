// A command that has failed never becomes CL_COMPLETE, so a loop that waits for that never ends.
#pragma once

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// The call with that stack has told the thread that the event's command has failed. `status` is the
// command's own, or 0 if the call does not give that.
void note_failed_poll(Recorder& recorder, Index stack, cl_event event, cl_int status);

}  // namespace clleak::layer
