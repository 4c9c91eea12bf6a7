// host PLUG_IN WORDS: knows nothing of OpenCL, and runs a plug-in that is built from user.c.
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char** argv) {
  void* plug_in = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (plug_in == NULL) return 3;
  int (*use_opencl)(const char*) = NULL;
  *(void**)&use_opencl = dlsym(plug_in, "use_opencl");
  return use_opencl(argc > 2 ? argv[2] : "");
}
