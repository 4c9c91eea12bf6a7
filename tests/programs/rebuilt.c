// Built as it is, and again with its lines and addresses moved. Each argument names a function that
// leaks.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

static cl_context context;

static void allocate(size_t bytes) { clCreateBuffer(context, 0, bytes, NULL, NULL); }

static void weights(void) { allocate(100); }

static void bias(void) { allocate(10); }

static void own(void) { clCreateBuffer(context, 0, 1, NULL, NULL); }

int main(int argc, char** argv) {
  context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "weights") == 0) weights();
    if (strcmp(argv[i], "bias") == 0) bias();
    if (strcmp(argv[i], "own") == 0) own();
    if (strcmp(argv[i], "main") == 0) clCreateBuffer(context, 0, 2, NULL, NULL);
  }
  return clReleaseContext(context);
}
