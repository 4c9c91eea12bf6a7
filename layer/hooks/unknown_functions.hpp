// Extension functions that the layer has no hook for.
#pragma once

#include <string_view>

namespace clleak::layer {

// What to give the program for such a function of the driver's: a stub that calls it, and looks
// whether it returns a dead handle. If its name says that it creates or enqueues, the stub also
// records the gap that this leaves in the audit. Some bindings look up every function and call few.
void* watch_for_calls(std::string_view name, void* function);

}  // namespace clleak::layer
