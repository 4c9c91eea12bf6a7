#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem buffer = clCreateBuffer(context, 0, 524288, NULL, NULL);
  for (int step = 0; step < 30000; ++step) {
    clEnqueueFillBuffer(queue, buffer, "", 1, 0, 524288, 0, NULL, NULL);
    clFlush(queue);
  }
  clFinish(queue);
  clReleaseMemObject(buffer);
  tear_down();
}
