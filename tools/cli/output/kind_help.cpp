#include "tools/cli/output/kind_help.hpp"

namespace clleak {

KindHelp help_for(Kind kind) {
  switch (kind) {
    case Kind::over_release:
      return {"The object may be destroyed under its rightful owner, or the driver may crash.",
              "Release once for each create or retain. A handle from a query is only borrowed."};
    case Kind::use_after_release:
      return {"The driver may crash, or act on another object that now has the address.",
              "Release the object after its last use, or retain it for as long as it is needed."};
    case Kind::wrong_type:
      return {"The driver takes the handle for what it is not, and may crash.",
              "Pass the right handle. A stale one may now belong to an object of another type."};
    case Kind::freed_in_use:
      return {"To free SVM or USM does not wait for the commands that use it.",
              "Wait for those commands first, or use clEnqueueSVMFree or clMemBlockingFreeINTEL."};
    case Kind::leak:
      return {
          "It was still referenced after a normal exit, and keeps its memory and its parents "
          "alive.",
          "Release it after its last use, once for its creation and once for each retain."};
    case Kind::open_mapping:
      return {"The driver keeps the memory, and writes to the mapping may never reach the device.",
              "Unmap each mapped pointer before the object is released."};
    case Kind::blocked:
      return {"The program hangs there, unless another thread provides what it waits for.",
              "Set the user event or flush the queue at the end of the chain."};
    case Kind::use_after_fork:
      return {"A driver's threads do not survive a fork, so the child may hang or fail.",
              "Start workers with spawn or exec, or fork before the first OpenCL call."};
    case Kind::unflushed_wait:
      return {"On a driver that starts nothing before a flush, the wait never returns.",
              "Call clFlush on the queue of each event that another queue waits for."};
    case Kind::host_memory:
      return {
          "The device or the program may get wrong data, depending on the driver and on timing.",
          "Leave the memory alone until the transfer has been waited for, or the object is "
          "released."};
    case Kind::backlog:
      return {
          "Commands were enqueued faster than they finished, and each holds memory until it has "
          "run.",
          "Wait now and then, with clFinish or for an earlier event. clFlush does not wait."};
    case Kind::stalled:
      return {"They can never run, and nor can the commands that follow them.",
              "Call clSetUserEventStatus on every path, with an error code on those that give up."};
    case Kind::out_of_memory:
      return {"The device or the host is full, or one request is too large for the device.",
              "Release or shrink what was live at the time, starting with the largest."};
    case Kind::failed_call:
      return {"Its work was not done, and an early return may skip the clean-up.",
              "Mend the call, and release on its error path too."};
    case Kind::idle_memory:
      return {"The program needs far less memory than it takes, and may run out.",
              "Release each object explicitly after its last use."};
    case Kind::growth:
      return {"They use ever more memory, even if all are released at the end.",
              "Release each object when its work is done, or put a bound on what keeps them."};
    case Kind::live_at_death:
      return {"The process ran no clean-up, so the object may or may not be a leak.",
              "Let the program exit normally, or look at the lines with the most objects."};
    case Kind::unfinished_at_exit:
      return {"Their results may be lost, and some drivers crash when they run during exit.",
              "Call clFinish on the queue before the program ends."};
    case Kind::driver_growth:
      return {"The memory belongs to the driver or to the program's own heap.",
              "Try another driver, and run a heap profiler to tell the two apart."};
    case Kind::driver_held:
      return {"The program has released it, but the driver or another object keeps it.",
              "Release the events and kernels that used it, and finish their queues."};
    case Kind::churn:
      return {"That is slow, and may fragment the driver's memory.",
              "Create it once and reuse it."};
    case Kind::unsynchronised:
      return {"On a slower device they would pile up.",
              "Wait now and then, with clFinish or for an earlier event."};
    case Kind::null_handle:
      return {"The call fails, perhaps because an earlier create failed unnoticed.",
              "Check the handle first, and the error code of the call that made it."};
    case Kind::late_call:
      return {"The driver may have shut down by then.",
              "Release the object before main returns, instead of in a static destructor."};
  }
  return {};
}

}  // namespace clleak
