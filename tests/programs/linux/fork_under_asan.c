// Built with AddressSanitizer. The child runs its leak check, as a death test or a worker does.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
  if (fork() == 0) return 0;
  int status = 0;
  wait(&status);
  return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
