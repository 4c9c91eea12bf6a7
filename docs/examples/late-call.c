#include "example.h"  // in docs/examples; it makes the context and the queue

static cl_mem cache;
static void clear_cache(void) { clReleaseMemObject(cache); }

int main(void) {
  set_up();
  cache = clCreateBuffer(context, 0, 4096, NULL, NULL);
  atexit(clear_cache);
  tear_down();
}
