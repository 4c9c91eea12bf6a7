#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem stages[8];
  for (int i = 0; i < 8; ++i) {
    stages[i] = clCreateBuffer(context, 0, 16 * MiB, NULL, NULL);
    clEnqueueFillBuffer(queue, stages[i], "", 1, 0, MiB, 0, NULL, NULL);
    clFinish(queue);
  }
  for (int i = 0; i < 8; ++i) clReleaseMemObject(stages[i]);
  tear_down();
}
