// Opens and closes libOpenCL twice, as a plug-in host does. Each time it leaks a buffer, unless it
// has an argument.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#define FROM_LOADER(name) (__extension__(__typeof__(&(name))) dlsym(loader, #name))

int main(int argc, char** argv) {
  (void)argv;
  for (int round = 0; round < 2; ++round) {
    void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (loader == NULL) return 3;
    cl_context context =
        FROM_LOADER(clCreateContextFromType)(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    cl_mem buffer = FROM_LOADER(clCreateBuffer)(context, 0, 64, NULL, NULL);  // at: reopened
    if (argc > 1) FROM_LOADER(clReleaseMemObject)(buffer);
    FROM_LOADER(clReleaseContext)(context);
    dlclose(loader);
  }
  return 0;
}
