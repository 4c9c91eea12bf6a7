// Stale handles, and what a program could notice of objects that are kept after their release.
#include <csignal>
#include <iostream>
#include <thread>
#include <vector>

#include "session.hpp"

namespace {

cl_uint reference_count(auto get_info, auto object, cl_uint name) {
  cl_uint count = 0;
  ok(get_info(object, name, sizeof count, &count, nullptr));
  return count;
}

cl_mem start_of(cl_mem buffer) {
  const cl_buffer_region region{0, 128};
  return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
}

// Returns a handle whose address a driver would by now have given to one of the `fresh` objects.
template <class Object>
Object stale_handle(auto create, cl_int (*release)(Object), std::vector<Object>& fresh) {
  std::vector<Object> old(16);
  for (Object& object : old) object = create();
  for (Object object : old) ok(release(object));  // at: release
  fresh.resize(old.size());
  for (Object& object : fresh) object = create();
  return fixed() ? fresh.back() : old.back();
}

}  // namespace

SCENARIO(use_stale_buffer) {
  const Session session;
  std::vector<cl_mem> fresh;
  cl_mem stale = stale_handle([&] { return session.buffer(64); }, clReleaseMemObject, fresh);
  for (int i = 0; i < number("later", 0); ++i) ok(clReleaseMemObject(session.buffer(4)));
  for (int i = 0; i < 2; ++i) {
    if (has_argument("release")) {
      clReleaseMemObject(stale);  // at: stale release
    } else if (has_argument("argument")) {
      cl_program program = session.program();
      cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
      clSetKernelArg(kernel, 0, sizeof(cl_mem), &stale);  // at: stale argument
      ok(clReleaseKernel(kernel));
      ok(clReleaseProgram(program));
    } else {
      clEnqueueFillBuffer(session.queue, stale, "", 1, 0, 4, 0, {}, {});  // at: stale fill
    }
  }
  ok(clFinish(session.queue));
  for (cl_mem buffer : fresh) ok(clReleaseMemObject(buffer));
}

SCENARIO(use_stale_event) {
  const Session session;
  const auto finished_event = [&] {
    cl_event done = nullptr;
    session.fill(nullptr, &done);
    ok(clWaitForEvents(1, &done));
    return done;
  };
  std::vector<cl_event> fresh;
  cl_event stale = stale_handle(finished_event, clReleaseEvent, fresh);
  for (int i = 0; i < 2; ++i) clWaitForEvents(1, &stale);  // at: stale wait
  for (cl_event event : fresh) ok(clReleaseEvent(event));
}

SCENARIO(use_stale_queue) {
  const Session session;
  cl_command_queue queue = session.new_queue();
  ok(clReleaseCommandQueue(queue));
  for (int i = 0; i < 2; ++i) {
    cl_event done = nullptr;
    clEnqueueMarkerWithWaitList(queue, 0, nullptr, &done);  // at: stale queue
    ok(clWaitForEvents(1, &done));
    ok(clReleaseEvent(done));
  }
}

// It prints what a correct program can learn about the lives of its objects.
SCENARIO(watch_lifetimes) {
  const Session session;
  const auto print_counts = [&] {
    std::cout << reference_count(clGetContextInfo, session.context, CL_CONTEXT_REFERENCE_COUNT)
              << ' ' << reference_count(clGetMemObjectInfo, session.scratch, CL_MEM_REFERENCE_COUNT)
              << '\n';
  };
  ok(clReleaseMemObject(start_of(session.scratch)));
  ok(clReleaseMemObject(session.buffer(64)));
  print_counts();

  // A program that has a kernel cannot be built again.
  cl_program program = session.program();
  ok(clReleaseKernel(clCreateKernel(program, "vector_add", nullptr)));
  std::cout << clBuildProgram(program, 1, &session.device, "-w", nullptr, nullptr) << '\n';
  ok(clReleaseProgram(program));
  print_counts();
}

// For the fake driver, which destroys at once. Both sub-buffers keep the watched buffer alive.
SCENARIO(await_destructor) {
  const Session session;
  cl_mem buffer = session.buffer(1024);
  bool is_gone = false;
  const auto note = [](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; };
  ok(clSetMemObjectDestructorCallback(buffer, note, &is_gone));
  cl_event done = nullptr;
  ok(clEnqueueFillBuffer(session.queue, buffer, "", 1, 0, 4, 0, nullptr, &done));
  ok(clFinish(session.queue));
  ok(clReleaseEvent(done));
  ok(clReleaseMemObject(start_of(buffer)));
  cl_mem late = start_of(buffer);
  ok(clReleaseMemObject(buffer));
  ok(clReleaseMemObject(late));
  expect(is_gone, "the destructor callback");
}

// It makes and releases one buffer at a time, or one context.
SCENARIO(release_in_a_loop) {
  const Session session;
  const auto work = [&] {
    for (int i = 0; i < number("times", 100); ++i) {
      if (has_argument("contexts")) {
        const Session another;
        continue;
      }
      cl_mem buffer = session.buffer(static_cast<size_t>(number("kib", 1024)) << 10);
      expect(buffer != nullptr, "a buffer");
      ok(clReleaseMemObject(buffer));
    }
  };
  {
    std::vector<std::jthread> others(number("threads", 0));
    for (std::jthread& other : others) other = std::jthread(work);
    work();
  }
  if (const int last = number("last-mib", 0))
    ok(clReleaseMemObject(session.buffer(static_cast<size_t>(last) << 20)));
  if (has_argument("killed")) static_cast<void>(std::raise(SIGKILL));
}
