#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_kernel kernel = build_kernel();
  cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){256}, NULL, 0, NULL, NULL);
  clFinish(queue);
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  tear_down();
}
