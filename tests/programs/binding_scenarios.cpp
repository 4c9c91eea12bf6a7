// Programs on CLHPP.
#include <CL/opencl.hpp>
#include <memory>

#include "scenario.hpp"

namespace {

// Constructed before OpenCL starts, so destroyed after the layer's own statics.
cl::Context global_context;
cl::Buffer global_buffer;

}  // namespace

SCENARIO(global_objects) {
  global_context = cl::Context(CL_DEVICE_TYPE_ALL);
  global_buffer = cl::Buffer(global_context, CL_MEM_READ_WRITE, 64);  // at: global
  if (has_argument("leak")) clRetainMemObject(global_buffer());
}

SCENARIO(clhpp_defaults) {
  const cl::Buffer buffer(CL_MEM_READ_WRITE, 64);
  cl::CommandQueue::getDefault().enqueueFillBuffer(buffer, 0, 0, 64);
  cl::finish();
  if (has_argument("leak")) clRetainMemObject(buffer());
}

SCENARIO(wrappers_never_deleted) {
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  auto large = std::make_unique<cl::Buffer>(context, CL_MEM_READ_WRITE, 200);  // at: large
  auto small = std::make_unique<cl::Buffer>(context, CL_MEM_READ_WRITE, 100);  // at: small
  static const std::vector<cl::Buffer*> kept = {large.release(), small.release()};
}
