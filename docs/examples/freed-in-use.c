#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  void* data = clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0);
  clEnqueueSVMMemFill(queue, data, "", 1, 4096, 0, NULL, NULL);
  clSVMFree(context, data);
  clFinish(queue);
  tear_down();
}
