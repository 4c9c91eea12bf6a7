#pragma once

#include <functional>

namespace clleak::layer {

// Runs `work` in a short-lived process that shares this one's memory, but has its own descriptors,
// working folder and signal handlers. The calling thread waits. The program gets no SIGCHLD, its
// wait() calls never see the helper, and its fork handlers do not run.
//
// Returns the status that `work` returned, or -1.
int run_in_helper_process(std::function<int()> work);

}  // namespace clleak::layer
