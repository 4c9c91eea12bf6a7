// Built twice, into files that differ little, so that one takes the other's addresses.
#include <CL/cl.h>

#include <stdexcept>

namespace {

cl_mem kept = nullptr;

__attribute__((destructor)) void release_kept() {
  if (kept != nullptr) clReleaseMemObject(kept);
}

}  // namespace

extern "C" void use_context(cl_context context, bool leak) {
#ifdef OTHER
  kept = clCreateBuffer(context, CL_MEM_READ_WRITE, 32, nullptr, nullptr);  // at: other plug-in
#else
  kept = clCreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, nullptr);  // at: plug-in
#endif
  if (leak) kept = nullptr;
}

extern "C" int throw_and_catch() {
  struct Counter {
    ~Counter() { ++*count; }
    int* count;
  };
  int unwound = 0;
  try {
    [[maybe_unused]] const Counter counter{&unwound};
    throw std::runtime_error("thrown");
  } catch (const std::runtime_error&) {
    return unwound;
  }
}

extern "C" void create_and_release(cl_context context) {
  clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_WRITE, 8, nullptr, nullptr));
}
