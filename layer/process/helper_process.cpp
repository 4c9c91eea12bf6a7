#include "layer/process/helper_process.hpp"

#include <sched.h>
#include <sys/wait.h>

#include <cstddef>
#include <vector>

#include "layer/process/guards.hpp"

// glibc's other name for clone. ThreadSanitizer intercepts the usual one and takes it for a fork.
extern "C" int unintercepted_clone(int (*)(void*), void*, int, void*, ...) __asm__("__clone");

namespace clleak::layer {

int run_in_helper_process(std::function<int()> work) {
  const NoCancellation no_cancellation;
  const NoSignals no_signals;  // the program's handlers must not run in the helper
  std::vector<std::byte> stack(std::size_t{256} << 10);

  const auto start = [](void* function) { return (*static_cast<decltype(work)*>(function))(); };
  // The flags name no exit signal, which is what hides the helper.
  const pid_t helper =
      unintercepted_clone(start, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &work);
  int status = 0;
  if (helper < 0 || ::waitpid(helper, &status, __WALL) != helper) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace clleak::layer
