// An ICD that hands the loader Rusticl, from LD_LIBRARY_PATH, with one function replaced.
//
// The clFinish of Rusticl 22.3 has two bugs. It does not wait for commands that were flushed
// before the call, so a program can exit while they run, and a test's result would depend on
// timing. It also locks the queue while it waits, so a callback that enqueues there hangs.
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace {

cl_icd_dispatch* table = nullptr;

// These calls go straight to the driver, so no layer sees the marker.
cl_int CL_API_CALL finish(cl_command_queue queue) {
  // Rusticl ends one flushed batch, callbacks included, before it starts the next.
  cl_int status = table->clFlush(queue);
  cl_event marker = nullptr;
  if (status == CL_SUCCESS) status = table->clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker);
  if (status != CL_SUCCESS) return status;
  status = table->clWaitForEvents(1, &marker);
  table->clReleaseEvent(marker);
  return status;
}

void require(bool condition, const char* step) {
  if (condition) return;
  std::cerr << "could not " << step << '\n';
  std::abort();
}

using LookUp = void* (*)(const char*);

// Returns Rusticl's clGetExtensionFunctionAddress.
LookUp load_rusticl() {
  void* library = ::dlopen("libRusticlOpenCL.so.1", RTLD_NOW);
  require(library != nullptr, "load libRusticlOpenCL.so.1");
  const auto look_up = reinterpret_cast<LookUp>(::dlsym(library, "clGetExtensionFunctionAddress"));
  const auto get_platforms =
      reinterpret_cast<decltype(&clIcdGetPlatformIDsKHR)>(look_up("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  require(get_platforms(1, &platform, nullptr) == CL_SUCCESS, "get Rusticl's platform");

  // Every object starts with a pointer to the same table, which is in read-only memory.
  table = *reinterpret_cast<cl_icd_dispatch**>(platform);
  auto* slot = reinterpret_cast<char*>(&table->clFinish);
  char* page = slot - reinterpret_cast<std::uintptr_t>(slot) % ::getpagesize();
  require(::mprotect(page, 1, PROT_READ | PROT_WRITE) == 0, "write to Rusticl's table");
  table->clFinish = finish;
  return look_up;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  static const LookUp look_up = load_rusticl();
  return look_up(name);
}
