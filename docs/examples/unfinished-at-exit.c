#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  static float result[256];
  cl_mem buffer = clCreateBuffer(context, 0, sizeof result, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof result, result, 0, NULL, NULL);
  clReleaseMemObject(buffer);
  tear_down();
}
