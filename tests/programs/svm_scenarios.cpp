// The life of SVM: what still uses it when it is freed, and frees that never happen.
#include <array>
#include <utility>
#include <vector>

#include "session.hpp"

#include "layer/hooks/extension_signatures.hpp"

namespace {

constexpr size_t svm_bytes = size_t{1} << 20;

struct WithSvm : Session {
  WithSvm() : memory(clSVMAlloc(context, CL_MEM_READ_WRITE, svm_bytes, 0)) {}  // at: allocation

  void use(cl_event* done = nullptr) const {
    ok(clEnqueueSVMMemFill(queue, memory, "", 1, 4, 0, {}, done));  // at: use
  }

  void free() const {
    clSVMFree(context, memory);  // at: free
  }

  template <class Function>
  Function look_up(const char* name) const {
    return reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform, name));
  }

  void* memory;
};

}  // namespace

// Long batches come `before` the command that uses the memory, and `after` it.
SCENARIO(free_among_long_batches) {
  const WithSvm session;
  session.long_batch(number("before", 0));
  ok(clFinish(session.queue));
  cl_event done = nullptr;
  session.use(&done);
  session.long_batch(number("after", 0));
  if (has_argument("events")) ok(clWaitForEvents(1, &done));
  if (has_argument("finish")) ok(clFinish(session.queue));
  session.free();
  ok(clFinish(session.queue));
  ok(clReleaseEvent(done));
}

// Out of order, the program waits for each of many commands but, unless fixed, one.
SCENARIO(free_after_many_users) {
  const WithSvm session;
  std::vector<cl_event> events(10'000);
  for (cl_event& event : events) session.use(&event);
  if (!fixed()) ok(clReleaseEvent(std::exchange(events[2000], nullptr)));
  std::erase(events, nullptr);
  ok(clWaitForEvents(static_cast<cl_uint>(events.size()), events.data()));
  session.free();
  ok(clFinish(session.queue));
  for (cl_event event : events) ok(clReleaseEvent(event));
}

// A kernel, or a fill, uses the memory through a buffer that lies over it.
SCENARIO(free_under_buffer) {
  const WithSvm session;
  cl_command_queue q = session.queue;
  cl_mem over =
      clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, svm_bytes, session.memory, nullptr);
  const cl_buffer_region region{0, 1024};
  cl_mem part = clCreateSubBuffer(over, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  const Gate gate(session);
  const auto launch = [&] {
    const size_t one = 1;
    for (cl_uint i = 0; i < 3; ++i) ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &over));
    ok(clEnqueueNDRangeKernel(q, kernel, 1, nullptr, &one, &one, 0, {}, {}));  // at: kernel
  };
  // Only the launch after these is unwaited, and the layer notes such a repeat in another way.
  launch();
  launch();
  ok(clFinish(q));
  if (has_argument("gate")) gate.block(q);
  has_argument("sub-buffer") ? session.fill(part) : launch();
  const auto release_buffers = [&] {
    ok(clReleaseMemObject(part));
    ok(clReleaseMemObject(over));
  };
  if (has_argument("released")) release_buffers();
  if (!fixed()) session.free();
  gate.open();
  ok(clFinish(q));
  if (!has_argument("released")) release_buffers();
  if (fixed()) session.free();
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

SCENARIO(free_with_properties) {
  const WithSvm session;
  const auto free = session.look_up<clleak::layer::signatures::clSVMFreeWithPropertiesKHR>(
      "clSVMFreeWithPropertiesKHR");
  session.use();
  if (fixed()) ok(clFinish(session.queue));
  ok(free(session.context, nullptr, 0, session.memory));  // at: free with properties
  ok(clFinish(session.queue));
}

// The free waits for a user event, which is `cancelled` or else set. A second one is set before.
SCENARIO(enqueue_free_behind_gate) {
  WithSvm session;
  const Gate gate(session);
  const Gate other(session);
  cl_event before = gate.event;
  if (has_argument("indirectly")) session.fill(gate.event, &before);
  const std::array waits = {other.event, before};
  ok(clEnqueueSVMFree(session.queue, 1, &session.memory, nullptr, nullptr, 2, waits.data(), {}));
  other.open();
  ok(clSetUserEventStatus(gate.event, has_argument("cancelled") ? -1 : CL_COMPLETE));
  ok(clFinish(session.queue));
  if (before != gate.event) ok(clReleaseEvent(before));
  if (has_argument("then-free")) session.free();
}

// Each copy has two rows of 8 bytes, from the host. It keeps their events, or changes a source.
SCENARIO(copy_svm_rectangle) {
  const WithSvm session;
  const auto copy = session.look_up<clleak::layer::signatures::clEnqueueSVMMemcpyRectPOCL>(
      "clEnqueueSVMMemcpyRectPOCL");
  static std::array<char, 128> host{};
  const std::array<size_t, 3> zero{};
  const std::array<size_t, 3> origin = {4, 1, 0};
  const std::array<size_t, 3> region = {8, 2, 1};
  std::vector<cl_event> events(number("copies", 1));
  for (cl_event& event : events) {
    ok(copy(session.queue, CL_FALSE, session.memory, &host, zero.data(), origin.data(),
            region.data(), 0, 0, 32, 0, 0, {}, &event));
    ++host.at(number("at", 0));
    ok(clFinish(session.queue));
  }
  for (cl_event event : events) ok(clReleaseEvent(event));
  session.free();
}

// The argument points into memory that has been freed: before it was set, or else `after`. With
// `reused`, it points into a new allocation that has the same address.
SCENARIO(launch_with_freed_pointer) {
  WithSvm session;
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  const bool frees_after = has_argument("after");
  if (!frees_after && !fixed()) session.free();
  void* const other =
      has_argument("reused") ? clSVMAlloc(session.context, 0, svm_bytes, 0) : nullptr;
  char* const start = static_cast<char*>(other != nullptr ? other : session.memory);
  for (cl_uint i = 0; i < 2; ++i) ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &session.scratch));
  ok(clSetKernelArgSVMPointer(kernel, 2, start + number("offset", 256)));
  if (frees_after) session.free();
  const size_t one = 1;
  clEnqueueNDRangeKernel(session.queue, kernel, 1, {}, &one, &one, 0, {}, {});  // at: stale launch
  ok(clFinish(session.queue));
  if (fixed()) session.free();
  if (other != nullptr) clSVMFree(session.context, other);
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

SCENARIO(use_freed_memory) {
  const WithSvm session;
  session.free();
  session.use();
  ok(clFinish(session.queue));
  clSVMFree(session.context, session.memory);  // at: second free
}

// The first free has an `interior` pointer, or else another context. The second is right.
SCENARIO(free_wrongly) {
  const WithSvm session;
  const Session other;
  const bool is_interior = has_argument("interior");
  const Session& user = is_interior ? session : other;
  void* pointer = static_cast<char*>(session.memory) + (is_interior ? 64 : 0);
  if (has_argument("enqueued")) {
    clEnqueueSVMFree(user.queue, 1, &pointer, nullptr, nullptr, 0, {}, {});  // at: wrong enqueued
  } else {
    clSVMFree(user.context, pointer);  // at: wrong
  }
  session.free();
}
