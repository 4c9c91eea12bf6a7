#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_event loaded = clCreateUserEvent(context, NULL);
  cl_event started;
  clEnqueueBarrierWithWaitList(queue, 1, &loaded, &started);
  FILE* input = fopen("no-such-file", "r");
  if (input != NULL) {
    fclose(input);
    clSetUserEventStatus(loaded, CL_COMPLETE);
  }
  clReleaseEvent(started);
  clReleaseEvent(loaded);
  tear_down();
}
