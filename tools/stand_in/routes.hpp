// Where each of the program's calls goes next: into the layer, or straight to the real loader.
#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <stand_in_functions.inc>
#include <this_system/traits.hpp>

namespace clleak::stand_in {

struct Routes : cl_icd_dispatch {
  // From OpenCL 3.1, which most headers lack. The layer has no hook for it.
  cl_int (*clGetKernelSuggestedLocalWorkSize)(cl_command_queue, cl_kernel, cl_uint, const size_t*,
                                              const size_t*, size_t*);
};

// Every function of FOR_EACH_FUNCTION has a route. At first they all lead to code that opens the
// real loader and starts the layer, so a process that never uses OpenCL gets no ledger.
CLLEAK_HIDDEN extern std::atomic<const Routes*> current_routes;

// Does that now, unless it has been done. Inside it, it gives the routes as far as they are known.
const Routes& start() noexcept;
// Whether the calling thread is inside it.
bool is_starting();

}  // namespace clleak::stand_in
