// Bad calls. Each prints what the call returned, which --on-misuse block makes certain.
#include <array>
#include <atomic>
#include <bit>
#include <iostream>
#include <thread>

#include <future>

#include "session.hpp"

namespace {

void print(cl_int status) { std::cout << status << std::endl; }

// A library that takes the caller's context for its own.
void use_library(cl_context context) {
  if (fixed()) ok(clRetainContext(context));
  ok(clReleaseContext(context));  // at: library
}

cl_kernel new_kernel(const Session& session, const char* source = kernels::vector_add,
                     const char* name = "vector_add") {
  cl_program program = session.program(source);
  cl_kernel kernel = clCreateKernel(program, name, nullptr);
  ok(clReleaseProgram(program));
  return kernel;
}

cl_int launch(const Session& session, cl_kernel kernel, cl_event after = nullptr) {
  const size_t one = 1;
  const cl_uint n = after != nullptr ? 1 : 0;
  cl_event* list = after != nullptr ? &after : nullptr;
  cl_command_queue q = session.queue;
  return clEnqueueNDRangeKernel(q, kernel, 1, nullptr, &one, &one, n, list, nullptr);  // at: launch
}

void* new_svm(const Session& session) {
  return clSVMAlloc(session.context, CL_MEM_READ_WRITE, 256, 0);  // at: svm
}

}  // namespace

// A cast copies the handle, and both owners release it.
SCENARIO(two_owners) {
  const Session session;
  for (int i = 0; i < number("buffers", 1); ++i) {
    cl_mem buffer = session.buffer(64);
    if (fixed()) ok(clRetainMemObject(buffer));
    ok(clReleaseMemObject(buffer));     // at: first owner
    print(clReleaseMemObject(buffer));  // at: second owner
  }
}

// The parent still exists, so no driver would crash here.
SCENARIO(release_borrowed_parent) {
  const Session session;
  cl_mem parent = session.buffer(4096);
  const cl_buffer_region region{0, 1024};
  cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  ok(clReleaseMemObject(parent));
  if (!has_argument("no-query"))
    ok(clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(void*), &parent, nullptr));
  size_t size = 0;
  clGetMemObjectInfo(parent, CL_MEM_SIZE, sizeof size, &size, nullptr);  // at: parent's size
  if (has_argument("release")) clReleaseMemObject(parent);               // at: borrowed
  ok(clReleaseMemObject(part));
}

SCENARIO(free_twice) {
  const Session session;
  void* memory = new_svm(session);
  clSVMFree(session.context, memory);                      // at: first free
  clSVMFree(session.context, fixed() ? nullptr : memory);  // at: second free
}

SCENARIO(library_releases_context) {
  const Session session;
  cl_context context = clCreateContext(nullptr, 1, &session.device, nullptr, nullptr, nullptr);
  use_library(context);
  cl_int status = 0;
  cl_mem buffer = clCreateBuffer(context, 0, 64, nullptr, &status);  // at: dead context
  print(status);
  if (!fixed()) return;
  ok(clReleaseMemObject(buffer));
  ok(clReleaseContext(context));
}

SCENARIO(stale_wait_list) {
  const Session session;
  std::array<cl_event, 3> list{};
  for (cl_event& event : list) session.fill(nullptr, &event);
  if (!fixed()) ok(clReleaseEvent(list[1]));                                   // at: profiled
  print(clEnqueueMarkerWithWaitList(session.queue, 3, list.data(), nullptr));  // at: stale list
  ok(clFinish(session.queue));
  for (cl_event event : list) {
    if (fixed() || event != list[1]) ok(clReleaseEvent(event));
  }
}

SCENARIO(dead_in_a_list) {
  const Session session;
  const std::array list = {session.scratch, session.buffer(64)};
  if (!fixed()) ok(clReleaseMemObject(list[1]));
  print(clEnqueueMigrateMemObjects(session.queue, 2, list.data(), 0, 0, nullptr, nullptr));
  ok(clFinish(session.queue));
  if (fixed()) ok(clReleaseMemObject(list[1]));
}

// The next buffer most likely gets the dead one's address, and is no stand-in for it.
SCENARIO(dead_argument) {
  const Session session;
  cl_kernel kernel = new_kernel(session);
  cl_mem sum = session.buffer(64);
  for (cl_uint i = 0; i < 3; ++i)
    ok(clSetKernelArg(kernel, i, sizeof(cl_mem), i == 2 ? &sum : &session.scratch));
  ok(clReleaseMemObject(sum));  // at: too soon
  sum = clCreateBuffer(session.context, 0, 64, nullptr, nullptr);
  if (fixed()) ok(clSetKernelArg(kernel, 2, sizeof(cl_mem), &sum));
  print(launch(session, kernel));
  ok(clFinish(session.queue));
  ok(clReleaseMemObject(sum));
  ok(clReleaseKernel(kernel));
}

SCENARIO(number_like_a_dead_handle) {
  const Session session;
  cl_kernel kernel = new_kernel(session, "kernel void take(ulong number) {}", "take");
  cl_mem buffer = session.buffer(64);
  ok(clReleaseMemObject(buffer));
  const auto value = std::bit_cast<cl_ulong>(buffer);
  ok(clSetKernelArg(kernel, 0, sizeof value, &value));
  ok(launch(session, kernel));
  ok(clFinish(session.queue));
  ok(clReleaseKernel(kernel));
}

// Drivers hand these addresses round between types.
SCENARIO(reused_addresses) {
  const Session session;
  for (int i = 0; i < 2000; ++i) {
    cl_mem buffer = session.buffer(64);
    cl_event done = nullptr;
    session.fill(buffer);
    session.fill(nullptr, &done);
    ok(clWaitForEvents(1, &done));
    ok(clReleaseEvent(done));
    ok(clReleaseMemObject(buffer));
    ok(clReleaseCommandQueue(clCreateCommandQueue(session.context, session.device, 0, nullptr)));
  }
}

SCENARIO(released_event_in_its_callback) {
  const Session session;
  static std::atomic<bool> asked;
  const auto ask = [](cl_event event, cl_int status, void*) {
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    asked = true;
  };
  const Gate gate(session);
  cl_event done = nullptr;
  session.fill(gate.event, &done);
  ok(clSetEventCallback(done, CL_COMPLETE, ask, nullptr));
  ok(clReleaseEvent(done));
  gate.open();
  ok(clFinish(session.queue));
  while (!asked) std::this_thread::yield();
}

SCENARIO(swapped_handles) {
  const Session session;
  void* handle = fixed() ? static_cast<void*>(session.queue) : session.scratch;
  print(clFlush(static_cast<cl_command_queue>(handle)));  // at: swapped
}

// The argument says how the command comes to name the memory.
SCENARIO(free_in_use) {
  const Session session;
  auto* memory = static_cast<char*>(new_svm(session));
  const Gate gate(session);
  if (!has_argument("no-gate")) gate.block(session.queue);
  cl_command_queue queue = session.queue;
  if (has_argument("argument")) {
    cl_kernel kernel = new_kernel(session);
    for (cl_uint i = 0; i < 3; ++i) ok(clSetKernelArgSVMPointer(kernel, i, memory + 128));
    ok(launch(session, kernel));
    ok(clReleaseKernel(kernel));
  } else {
    ok(clEnqueueSVMMemFill(queue, memory + 64, "", 1, 4, 0, nullptr, nullptr));  // at: svm fill
  }
  if (!fixed()) clSVMFree(session.context, memory);  // at: early free
  gate.open();
  ok(clFinish(queue));
  if (fixed()) clSVMFree(session.context, memory);
}

// The argument may name a right way to free the memory.
SCENARIO(free_after_unmap) {
  static std::promise<void> freed;
  static cl_context context = nullptr;
  const Session session;
  context = session.context;
  cl_command_queue queue = session.queue;
  void* memory = new_svm(session);
  const Gate gate(session);
  ok(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, memory, 64, 0, {}, {}));
  if (has_argument("gate")) gate.block(queue);
  ok(clEnqueueSVMUnmap(queue, memory, 0, nullptr, nullptr));  // at: unmap
  if (fixed()) ok(clFinish(queue));
  if (has_argument("enqueued")) {
    ok(clEnqueueSVMFree(queue, 1, &memory, nullptr, nullptr, 0, {}, {}));
  } else if (has_argument("in-callback")) {
    const auto free = [](cl_command_queue, cl_uint, void** all, void*) {
      clSVMFree(context, all[0]);
    };
    ok(clEnqueueSVMFree(queue, 1, &memory, free, nullptr, 0, {}, {}));
  } else if (has_argument("in-destructor")) {
    cl_mem owner = session.buffer(16);
    const auto free = [](cl_mem, void* data) {
      clSVMFree(context, data);
      freed.set_value();
    };
    ok(clSetMemObjectDestructorCallback(owner, free, memory));
    session.fill(owner);
    ok(clReleaseMemObject(owner));
    ok(clFinish(queue));
    freed.get_future().wait();
  } else {
    clSVMFree(context, memory);  // at: free
  }
  gate.open();
  ok(clFinish(queue));
}

SCENARIO(map_each_frame) {
  const Session session;
  cl_mem frame = session.buffer(4096);
  cl_command_queue q = session.queue;
  for (int i = 0; i < number("frames", 20); ++i) {
    void* at =
        clEnqueueMapBuffer(q, frame, CL_TRUE, CL_MAP_READ, 0, 100, 0, {}, {}, {});  // at: map
    if (fixed()) ok(clEnqueueUnmapMemObject(q, frame, at, 0, nullptr, nullptr));
  }
  ok(clFinish(q));
  if (has_argument("meet")) meet_test("ready");
  if (fixed()) ok(clReleaseMemObject(frame));  // PoCL 3.1 asserts if it is still mapped
}

SCENARIO(map_svm) {
  const Session session;
  void* memory = new_svm(session);
  ok(clEnqueueSVMMap(session.queue, CL_TRUE, CL_MAP_READ, memory, 64, 0, {}, {}));  // at: svm map
  if (fixed()) ok(clEnqueueSVMUnmap(session.queue, memory, 0, nullptr, nullptr));
  ok(clFinish(session.queue));
  clSVMFree(session.context, memory);
}

SCENARIO(release_null) {
  const Session session;
  for (cl_mem optional : std::array<cl_mem, 3>{}) {
    if (!fixed()) print(clReleaseMemObject(optional));  // at: null
  }
  // Null is legal in these.
  cl_kernel kernel = new_kernel(session);
  cl_mem none = nullptr;
  size_t size = 0;
  ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &none));
  ok(clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, {}));
  ok(clReleaseKernel(kernel));
}

SCENARIO(release_in_exit_handler) {
  const Session session;
  static cl_mem cached = session.buffer(64);
  const auto clear_cache = [] {
    ok(clReleaseMemObject(cached));  // at: late
  };
  if (fixed()) return clear_cache();
  expect(std::atexit(clear_cache) == 0, "a handler");
}
