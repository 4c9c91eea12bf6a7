// With no wrapper, each process reports for itself, and several may name one file.
#pragma once

#include <chrono>

namespace clleak {

// When the run began that this report's process belongs to. What a file has from before that is an
// earlier run's. `layer_started` is when the process first called OpenCL.
std::chrono::system_clock::time_point start_of_run(
    std::chrono::system_clock::time_point layer_started);

}  // namespace clleak
