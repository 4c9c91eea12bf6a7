// Faults that are easy to count and easy to explain wrongly.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "session.hpp"

namespace {

// It takes a reference of its own, as an owner should.
struct ContextOwner {
  explicit ContextOwner(cl_context given) : context(given) {
    if (!has_argument("drop-the-retain")) ok(clRetainContext(context));  // at: adopt
    scratch = clCreateBuffer(context, 0, 8, nullptr, nullptr);
  }

  cl_context context;
  cl_mem scratch;
};

}  // namespace

// The creator hands its context over. The one fault is that nothing tears the owner down.
SCENARIO(hand_over) {
  const Session session;
  cl_context context = clCreateContext(nullptr, 1, &session.device, nullptr, nullptr, nullptr);
  const ContextOwner owner(context);
  ok(clReleaseContext(context));
  clReleaseMemObject(clCreateBuffer(owner.context, 0, 8, nullptr, nullptr));
  if (has_argument("release-scratch")) ok(clReleaseMemObject(owner.scratch));
  if (fixed()) ok(clReleaseContext(owner.context));
}

// Each kernel is made at its first use, with its own program, and kept. Only the fake driver takes
// any name. With "numbered", the names are generated; with "passes", each is made again.
SCENARIO(kernel_table) {
  const Session session;
  for (int i = 0; i < number("kernels", 20) * number("passes", 1); ++i) {
    const int kernel = i % number("kernels", 20);
    const std::string name =
        has_argument("numbered") ? "fused_" + std::to_string(kernel) : std::string(1 + kernel, 'k');
    clCreateKernel(session.program(), name.c_str(), nullptr);
    session.fill();
    ok(clFinish(session.queue));
  }
}

// Each pass overwrites the handle, so only the last event is released. With "branch", only one is
// not.
SCENARIO(overwritten_event) {
  const Session session;
  cl_event done = nullptr;
  for (int pass = 0; pass < 12; ++pass) {
    session.fill(nullptr, &done);
    ok(clFinish(session.queue));
    if (has_argument("branch") ? pass != 5 : pass == 11) ok(clReleaseEvent(done));
  }
}

// A kernel that the program keeps still has a released buffer as its argument.
SCENARIO(kernel_keeps_argument) {
  const Session session;
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  cl_mem whole = session.buffer(1 << 16);
  cl_mem argument = whole;
  const cl_buffer_region region{0, 1024};
  if (has_argument("sub-buffer"))
    argument = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  for (cl_uint index = 0; index < 3; ++index)
    ok(clSetKernelArg(kernel, index, sizeof(cl_mem), &argument));
  session.fill(whole);
  const size_t one = 1;
  ok(clEnqueueNDRangeKernel(session.queue, kernel, 1, {}, &one, {}, 0, {}, {}));
  ok(clFinish(session.queue));
  if (argument != whole) ok(clReleaseMemObject(argument));
  ok(clReleaseMemObject(whole));
  if (fixed()) ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

#if defined(__linux__) && defined(__x86_64__)
// Code in no module makes the calls, and leaves no way to its own caller. With "map", it has a
// name.
SCENARIO(generated_code) {
  const Session session;
  // push rbp; xor ebp, ebp; call r9; pop rbp; ret
  constexpr std::array<unsigned char, 8> code = {0x55, 0x31, 0xed, 0x41, 0xff, 0xd1, 0x5d, 0xc3};
  void* page = ::mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(page, code.data(), code.size());
  expect(::mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0, "a page of code");
  if (has_argument("map")) {
    std::ofstream("/tmp/perf-" + std::to_string(::getpid()) + ".map")
        << page << " 0x8 void Old.replaced()\r\nnot a line of a map\n"
        << page << " 8 void Pool.grow(int)\n";
  }
  using Words = const void*;
  const auto call = reinterpret_cast<void (*)(Words, Words, size_t, Words, Words, void*)>(page);
  call(session.context, nullptr, 64, nullptr, nullptr, reinterpret_cast<void*>(clCreateBuffer));
  cl_program program = session.program();
  call(program, "vector_add", 0, nullptr, nullptr, reinterpret_cast<void*>(clCreateKernel));
  ok(clReleaseProgram(program));
}
#endif
