// What is done at exit about released memory that the driver has not destroyed. A signal handler
// may have called exit(), so nothing here uses malloc.
#pragma once

#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// Some drivers destroy objects on a thread of their own, just after the last wait has returned.
// Returns whether all are gone.
bool let_destructors_catch_up(Recorder& recorder);

// Some drivers keep a kernel's arguments for as long as the kernel lives. That is no fault of
// theirs, so the report has to know which memory is still an argument.
void record_last_arguments(Recorder& recorder);

}  // namespace clleak::layer
