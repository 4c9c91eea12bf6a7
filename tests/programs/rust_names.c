// Its symbols are those of a Rust program. HASH stands for what changes with each build of a crate.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

void get(cl_context context) __asm__("_ZN4pool4Pool3get17h" HASH "E");
void closure(cl_context context) __asm__("_ZN4pool4main28_$u7b$$u7b$closure$u7d$$u7d$17h" HASH "E");

void get(cl_context context) { clCreateBuffer(context, 0, 64, NULL, NULL); }

void closure(cl_context context) { get(context); }

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  closure(context);
  return clReleaseContext(context);
}
