#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  for (int frame = 0; frame < 500; ++frame) {
    cl_mem buffer = clCreateBuffer(context, 0, 262144, NULL, NULL);
    clEnqueueFillBuffer(queue, buffer, "", 1, 0, 262144, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(buffer);
  }
  tear_down();
}
