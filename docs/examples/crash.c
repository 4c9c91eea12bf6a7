#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_kernel kernel = build_kernel();
  size_t width = 1024, height = 768;
  cl_mem image = clCreateBuffer(context, 0, width * sizeof(float), NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &image);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){width * height}, NULL, 0, NULL, NULL);
  clFinish(queue);
  clReleaseMemObject(image);
  clReleaseKernel(kernel);
  tear_down();
}
