// On several GPU drivers, the last release of a queue or of memory waits for its commands. So it
// can hang as clFinish does. It is no wait of the program's, since other drivers return at once.
#pragma once

#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// Call these before the driver sees the release. Each returns a record for BlockingCalls::leave, or
// 0 if there is nothing to wait for.
Index enter_memory_release(Recorder& recorder, ObjectRecord& memory, Index stack);
Index enter_queue_release(Recorder& recorder, Queue& queue, Index stack);

}  // namespace clleak::layer
