#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  for (int frame = 0; frame < 100; ++frame) {
    cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
    clEnqueueFillBuffer(queue, buffer, "", 1, 0, 4096, 0, NULL, NULL);
    clFinish(queue);
  }
  tear_down();
}
