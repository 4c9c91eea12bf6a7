#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <clleak/clleak.h>
#include <string.h>

static void old_code(cl_context context) { clCreateBuffer(context, 0, 64, NULL, NULL); }

static void new_code(cl_context context) {
  clleak_name(clCreateBuffer(context, 0, 32, NULL, NULL), "== Not a defect");
}

int main(int argc, char** argv) {
  if (argc < 2 || strcmp(argv[1], "no-opencl") == 0) return 0;
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  if (strcmp(argv[1], "clean") != 0) old_code(context);
  if (strcmp(argv[1], "new-leak") == 0) new_code(context);
  return clReleaseContext(context);
}
