#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  static char* results[2000];
  cl_mem buffer = clCreateBuffer(context, 0, 65536, NULL, NULL);
  for (int i = 0; i < 2000; ++i) {
    results[i] = malloc(65536);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 65536, results[i], 0, NULL, NULL);
  }
  clReleaseMemObject(buffer);
  tear_down();
}
