#pragma once

#include "common/platform/modules.hpp"

namespace clleak {

// Starts the list behind loaded_modules, which then needs the loader's lock no more. Call it from
// DllMain, which has that lock already. The module that calls it can no longer be unloaded.
//
// `handler` may be null. From now on it hears of each DLL before that runs its constructors, and
// again as it goes.
void follow_modules(void (*handler)(const LoadedModule& module, bool is_loaded));

}  // namespace clleak
