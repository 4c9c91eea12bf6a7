// A C program that runs the plug-in which its argument names.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

int main(int count, char** arguments) {
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  void (*run)(void) = NULL;
  *(void**)&run = dlsym(dlopen(arguments[count - 1], RTLD_NOW), "run");
  run();
  return clReleaseContext(context);
}
