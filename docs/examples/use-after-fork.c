#include <sys/wait.h>
#include <unistd.h>

#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  if (fork() == 0) {
    cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
    clReleaseMemObject(buffer);
  }
  wait(NULL);
  tear_down();
}
