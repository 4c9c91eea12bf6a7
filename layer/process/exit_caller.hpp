// Who has called exit(). If it was not the program, the program had no chance to clean up.
#pragma once

#include "common/ledger/layout.hpp"
#include "layer/stacks/modules.hpp"

namespace clleak::layer {

// The module that has this address runs inside the program's OpenCL calls, or on a driver's thread.
void note_opencl_code(const void* address);
// An address in the driver that has made the object, or null.
const void* drivers_code(const void* handle);

// Call it from an exit handler. It does not use malloc. Throws Deadlock.
ledger::ExitCaller find_exit_caller(Modules& modules, int status);

}  // namespace clleak::layer
