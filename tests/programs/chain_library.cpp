// A library that is optimised and has no debug information, as a distribution ships it.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

void chain_kernels(cl_command_queue queue, cl_program program, bool release) {
  const size_t one = 1;
  cl_kernel kernel = clCreateKernel(program, "scale", nullptr);
  cl_event first = nullptr;
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, &first);
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 1, &first, nullptr);
  if (release) clReleaseEvent(first);
  clReleaseKernel(kernel);
}

cl_mem library_buffer(cl_context context) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, 0, 64, nullptr, &status);
  return status == CL_SUCCESS ? buffer : nullptr;
}
