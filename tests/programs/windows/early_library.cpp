// A DLL that has its objects from before main until after it.
#include <CL/opencl.hpp>

namespace {
const cl::Context context(CL_DEVICE_TYPE_ALL);
const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 64);  // at: constructor
}  // namespace

extern "C" __declspec(dllexport) void retain_early_buffer() { clRetainMemObject(buffer()); }
