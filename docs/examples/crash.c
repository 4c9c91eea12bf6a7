#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_kernel kernel = build_kernel();
  const size_t width = 1024;
  const size_t pixels = width * 768;
  cl_mem image = clCreateBuffer(context, 0, width * sizeof(float), NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &image);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &pixels, NULL, 0, NULL, NULL);
  clFinish(queue);
  clReleaseMemObject(image);
  clReleaseKernel(kernel);
  tear_down();
}
