// Built with AddressSanitizer. It loses a context, and some of its heap.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

static void* volatile block;

int main(void) {
  for (int i = 0; i < 8; ++i) block = malloc(64);
  return clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL) == NULL;
}
