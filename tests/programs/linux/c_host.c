// A C program has no unwinder loaded until the layer, and then a C++ plug-in, bring theirs.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  void* plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (context == NULL || plugin == NULL) return 3;

  int (*throw_and_catch)(void) = NULL;
  *(void**)&throw_and_catch = dlsym(plugin, "throw_and_catch");
  printf("unwound %d\n", throw_and_catch());
  return clReleaseContext(context);
}
