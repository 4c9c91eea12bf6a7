// A program with a malloc of its own, which holds a lock while it calls the next one.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

void* malloc(size_t size) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void* (*next)(size_t);
  if (next == NULL) *(void**)&next = dlsym(RTLD_NEXT, "malloc");
  pthread_mutex_lock(&lock);
  void* block = next(size);
  pthread_mutex_unlock(&lock);
  return block;
}

int main(void) {
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  free(malloc(1 << 20));
  return clReleaseContext(context);
}
