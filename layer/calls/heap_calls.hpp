// What an OpenCL call means under --heap.
#pragma once

#include <cstdint>

#include "layer/calls/driver.hpp"
#include "layer/heap/interposer_link.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// While it lives, what the thread allocates is the driver's. Make it around the whole hook.
class HeapCall : ScopeGuard {
 public:
  // `frame` is the caller's CLLEAK_THIS_FRAME.
  HeapCall(OpenClFunction& function, std::uintptr_t frame);

  // Call it when the hook has returned. `made` is what the call may have created, and `first` the
  // first handle among its arguments.
  void finish(HeapHistory::Call kind, const void* made, Handle first);

 private:
  SampledCall call_;
  RunningScope in_driver_{heap::Running::driver, &call_};
};

// Call it when the program has made a context on that device.
void note_driver_for_heap(Recorder& recorder, cl_context context, cl_device_id device);

}  // namespace clleak::layer
