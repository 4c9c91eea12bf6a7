#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
  cl_mem cached = buffer;
  clReleaseMemObject(buffer);
  clReleaseMemObject(cached);
  tear_down();
}
