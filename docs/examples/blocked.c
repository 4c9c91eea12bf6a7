#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_event ready = clCreateUserEvent(context, NULL);
  clEnqueueBarrierWithWaitList(queue, 1, &ready, NULL);
  clFinish(queue);
  clSetUserEventStatus(ready, CL_COMPLETE);
  clReleaseEvent(ready);
  tear_down();
}
