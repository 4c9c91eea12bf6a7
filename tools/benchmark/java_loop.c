// The native methods of JavaLoop.java.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdint.h>

// NOLINTBEGIN(misc-unused-parameters,performance-no-int-to-ptr): JNI's signatures
int64_t Java_JavaLoop_context(void* env, void* type) {
  return (int64_t)clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
}

int64_t Java_JavaLoop_create(void* env, void* type, int64_t context) {
  return (int64_t)clCreateBuffer((cl_context)context, 0, 64, NULL, NULL);
}

void Java_JavaLoop_release(void* env, void* type, int64_t buffer) {
  clReleaseMemObject((cl_mem)buffer);
}
// NOLINTEND(misc-unused-parameters,performance-no-int-to-ptr)
