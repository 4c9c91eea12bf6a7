// Opens libOpenCL with dlmopen, which gives it and the layer a C library of their own. It leaks a
// buffer, unless it has an argument. A forked child then ends with nothing of its own.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define FROM_LOADER(name) (__extension__(__typeof__(&(name))) dlsym(loader, #name))

int main(int argc, char** argv) {
  (void)argv;
  void* loader = dlmopen(LM_ID_NEWLM, "libOpenCL.so.1", RTLD_NOW);
  if (loader == NULL) return 3;
  cl_context context =
      FROM_LOADER(clCreateContextFromType)(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  cl_mem buffer = FROM_LOADER(clCreateBuffer)(context, 0, 64, NULL, NULL);  // at: own namespace
  // The child has no copy of the ledger, so this would crash if the layer had missed the fork.
  if (fork() == 0) return FROM_LOADER(clReleaseMemObject)(buffer);
  int status = 0;
  if (wait(&status) < 0 || status != 0) return 3;
  if (argc > 1) FROM_LOADER(clReleaseMemObject)(buffer);
  FROM_LOADER(clReleaseContext)(context);
  return puts("done") < 0;
}
