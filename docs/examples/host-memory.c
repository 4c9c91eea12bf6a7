#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
  for (int i = 0; i < 4; ++i)
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, i * sizeof i, sizeof i, &i, 0, NULL, NULL);
  clFinish(queue);
  clReleaseMemObject(buffer);
  tear_down();
}
