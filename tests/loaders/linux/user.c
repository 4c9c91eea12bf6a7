// Leaks a buffer. It is built once for each way in which a program can come by its loader.
// With OPENS_LOADER, the environment variable LOADER names what to open. EXTRA is a function of
// the vendor's own to call too.
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <CL/cl_gl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clleak/clleak.h"

#ifdef OPENS_LOADER
static void* loader;
#define CL(name) (__extension__(__typeof__(&(name))) dlsym(loader, #name))
#else
#define CL(name) name
#endif

#ifdef EXTRA
int EXTRA(void);
#define CALL(name) CL(name)()
#endif

// The event is released only if `fixed` is set.
static void use_unexported_function(cl_context context, int fixed) {
  __typeof__(&clCreateEventFromGLsyncKHR) create = NULL;
  *(void**)&create = CL(clGetExtensionFunctionAddress)("clCreateEventFromGLsyncKHR");
  cl_event event = create(context, NULL, NULL);  // at: unexported
  if (fixed) CL(clReleaseEvent)(event);
}

// `words` may have "fixed", "hooks", "lacking" and "unexported".
int use_opencl(const char* words) {
#ifdef OPENS_LOADER
  loader = dlopen(getenv("LOADER"), RTLD_NOW);
  if (loader == NULL) return puts("no loader") < 0;
#endif
  const int fixed = strstr(words, "fixed") != NULL;
  cl_context context = CL(clCreateContextFromType)(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  if (context == NULL || dlerror() != NULL) return 3;
  const uint64_t start = strstr(words, "hooks") ? clleak_mark() : 0;
  cl_mem buffer = CL(clCreateBuffer)(context, 0, 64, NULL, NULL);  // at: user
  if (strstr(words, "hooks")) printf("alive %zu\n", clleak_alive_since(start, NULL, 0));
#ifdef EXTRA
  printf("extra %d\n", CALL(EXTRA));
#endif
  if (strstr(words, "unexported")) use_unexported_function(context, fixed);
#ifdef OPENS_LOADER
  cl_int error = 0;
  if (strstr(words, "lacking") && CL(clCreateUserEvent)(context, &error) == NULL)
    printf("errors %d %d\n", error, CL(clRetainContext)(context));
#endif
  if (fixed) CL(clReleaseMemObject)(buffer);
  return CL(clReleaseContext)(context);
}

#ifndef PLUG_IN
int main(int argc, char** argv) { return use_opencl(argc > 1 ? argv[1] : ""); }
#endif
