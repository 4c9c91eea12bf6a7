#pragma once

namespace clleak::layer {

// For a layer that has been loaded but not started: whether the program's first OpenCL call would
// start it, as far as the libraries that are loaded by now tell. It calls none of them.
bool is_likely_to_be_started();

}  // namespace clleak::layer
