// On Windows the stand-in does not take the loader's name, since nothing comes before System32 in
// the search for a DLL. The program gets just the loader that it would have had, by whatever path.
// As that is loaded, the stand-in makes each of its exports lead to a jump of its own.
#pragma once

#include "common/platform/modules.hpp"

namespace clleak::stand_in {

// Call it for every module, before that runs its constructors. It may be told twice.
void redirect_calls_of(const LoadedModule& module);
void forget_loader(const LoadedModule& module);

// Whether it has OpenCL's functions but is not taken for a loader. Most likely it is a driver.
bool is_other_opencl_library(const LoadedModule& module);

}  // namespace clleak::stand_in
