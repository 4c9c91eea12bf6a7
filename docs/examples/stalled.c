#include "example.h"

int main(void) {
  set_up();
  cl_event loaded = clCreateUserEvent(context, NULL);
  clEnqueueBarrierWithWaitList(queue, 1, &loaded, NULL);
  FILE* input = fopen("no-such-file", "r");
  if (input != NULL) {
    fclose(input);
    clSetUserEventStatus(loaded, CL_COMPLETE);
  }
  clReleaseEvent(loaded);
  tear_down();
}
