// Extension functions that the layer has no hook for.
#pragma once

#include <string_view>

namespace clleak::layer {

// Whether a function of that name, by the habits of OpenCL, makes an object or a command.
bool creates_or_enqueues(std::string_view name);

// What to give the program for such a function of the driver's: a stub that calls it, and records
// the gap that this leaves in the audit. Some bindings look up every function and call few.
void* watch_for_calls(std::string_view name, void* function);

}  // namespace clleak::layer
