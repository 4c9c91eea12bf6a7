#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
  static char zeros[4096];
  for (int i = 0; i < 3000; ++i) {
    clEnqueueFillBuffer(queue, buffer, zeros, 1, 0, 4096, 0, NULL, NULL);
    clFinish(queue);
  }
  clReleaseMemObject(buffer);
  tear_down();
}
