// Leaks a kernel and a buffer from optimised, inlined code.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace gpu {

struct Pool {
  [[nodiscard]] __attribute__((always_inline)) bool grow() const {
    return clCreateBuffer(context, 0, 512, nullptr, nullptr) != nullptr;  // at: grow
  }

  cl_context context;
};

__attribute__((noinline)) int reserve(const Pool& pool) {
  return pool.grow() ? 0 : 3;  // at: reserve
}

}  // namespace gpu

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const int status = gpu::reserve({context});  // at: main
  const char* source = "kernel void blur() {}";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "-w", nullptr, nullptr);
  clCreateKernel(program, "blur", nullptr);
  clReleaseProgram(program);
  clReleaseContext(context);
  return status;
}
