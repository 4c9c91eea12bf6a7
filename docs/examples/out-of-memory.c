#include "example.h"  // in docs/examples; it makes the context and the queue

int main(void) {
  set_up();
  cl_mem tiles[8] = {NULL};
  for (int i = 0; i < 8; ++i) {
    tiles[i] = clCreateBuffer(context, 0, 200 * MiB, NULL, NULL);
    if (tiles[i] == NULL) break;
  }
  for (int i = 0; i < 8 && tiles[i] != NULL; ++i) clReleaseMemObject(tiles[i]);
  tear_down();
}
