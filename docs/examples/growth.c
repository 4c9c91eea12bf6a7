#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_event events[2000];
  for (int i = 0; i < 2000; ++i) {
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[i]);
    clWaitForEvents(1, &events[i]);
  }
  for (int i = 0; i < 2000; ++i) clReleaseEvent(events[i]);
  tear_down();
}
