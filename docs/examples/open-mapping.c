#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
  char* data = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4096, 0, 0, 0, NULL);
  data[0] = 1;
  clReleaseMemObject(buffer);
  tear_down();
}
