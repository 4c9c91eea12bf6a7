// A library whose static cache is released after main, as CLBlast's is.
#include <CL/opencl.hpp>

namespace {
std::vector<cl::Buffer> cache;
}

void cache_a_buffer(cl_context context, bool leak) {
  cache.emplace_back(cl::Context(context, true), CL_MEM_READ_WRITE, 64);
  if (leak) clRetainMemObject(cache.back()());
}
