#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_command_queue upload = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
  cl_event filled;
  clEnqueueFillBuffer(upload, buffer, "", 1, 0, 4096, 0, NULL, &filled);
  clEnqueueBarrierWithWaitList(queue, 1, &filled, NULL);
  clFinish(queue);
  clReleaseEvent(filled);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(upload);
  tear_down();
}
