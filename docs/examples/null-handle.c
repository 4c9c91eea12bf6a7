#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem scratch = NULL;
  if (getenv("USE_SCRATCH") != NULL) scratch = clCreateBuffer(context, 0, 4096, NULL, NULL);
  clReleaseMemObject(scratch);
  tear_down();
}
