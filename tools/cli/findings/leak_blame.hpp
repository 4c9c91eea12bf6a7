// Whether a leak may be the fault of a binding, a library or the loader, and not of the user's
// code.
#pragma once

#include <vector>

#include "tools/cli/model/finding.hpp"

namespace clleak {

// The binding's frame, if one call into it both created the objects and retained them, and their
// owner did release them later. The program cannot have asked for that. It can with two calls, as
// in cl::Kernel(created, true), or by never letting the binding's own object go.
const Frame* frame_of_bindings_fault(const Finding& leak);

// The rows that say so. They also hold for any leaks that are folded with this one.
std::vector<Detail> details_of_blame(const Finding& leak);

}  // namespace clleak
