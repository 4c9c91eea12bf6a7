#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

static void clear(cl_command_queue queue, cl_mem frame) {
  cl_event done;
  clEnqueueFillBuffer(queue, frame, "", 1, 0, 4096, 0, NULL, &done);
  clWaitForEvents(1, &done);
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS) return 1;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_mem frame = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);

  for (int i = 0; i < 100; ++i) clear(queue, frame);

  clReleaseMemObject(frame);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
