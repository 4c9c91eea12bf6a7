// Lifetimes of objects. With the argument "fixed", a scenario releases what it would have leaked.
#include <array>
#include <thread>

#include "session.hpp"

void chain_kernels(cl_command_queue queue, cl_program program, bool release);

namespace {

template <class Object>
void release_if_fixed(cl_int (*release)(Object), Object object) {
  expect(object != nullptr, "an object");
  if (fixed()) ok(release(object));
}

void load_weights(const Session& session) {
  release_if_fixed(clReleaseMemObject, session.buffer(100));  // at: weights
}

void load_bias(const Session& session) {
  release_if_fixed(clReleaseMemObject, session.buffer(10));  // at: bias
}

}  // namespace

SCENARIO(three_buffers) {
  const Session session;
  for (int i = 0; i < 3; ++i) release_if_fixed(clReleaseMemObject, session.buffer(128));
}

SCENARIO(twice_from_one_function) {
  const Session session;
  expect(session.buffer(64) != nullptr, "a buffer");
  expect(session.buffer(64) != nullptr, "another");
}

SCENARIO(two_callers) {
  const Session session;
  load_bias(session);
  for (int i = 0; i < 4; ++i) load_weights(session);
}

SCENARIO(one_off_per_caller) {
  const Session session;
  load_bias(session);
  load_weights(session);
}

SCENARIO(kernel_outlives_program) {
  const Session session;
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);  // at: kernel
  ok(clReleaseProgram(program));
  release_if_fixed(clReleaseKernel, kernel);
}

SCENARIO(views_of_a_buffer) {
  const Session session;
  cl_mem parent = session.buffer(4096);
  const cl_buffer_region region{0, 1024};
  constexpr cl_buffer_create_type type = CL_BUFFER_CREATE_TYPE_REGION;
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
  shape.image_width = 16;
  shape.buffer = parent;
  for (int i = 0; i < 5; ++i) {
    cl_mem part = clCreateSubBuffer(parent, 0, type, &region, nullptr);                  // at: part
    cl_mem view = clCreateImage(session.context, 0, &format, &shape, nullptr, nullptr);  // at: view
    release_if_fixed(clReleaseMemObject, view);
    release_if_fixed(clReleaseMemObject, part);
  }
  ok(clReleaseMemObject(parent));
}

SCENARIO(event_per_frame) {
  const Session session;
  for (int frame = 0; frame < 100; ++frame) {
    cl_event done = nullptr;
    session.fill();
    session.fill(nullptr, &done);
    ok(clWaitForEvents(1, &done));
    release_if_fixed(clReleaseEvent, done);
  }
}

SCENARIO(pool_then_work) {
  const Session session;
  for (int i = 0; i < 20; ++i) release_if_fixed(clReleaseMemObject, session.buffer(64));
  for (int i = 0; i < 200; ++i) session.fill();
  ok(clFinish(session.queue));
}

SCENARIO(retained_twice) {
  const Session session;
  cl_mem buffer = session.buffer(64);
  ok(clRetainMemObject(buffer));
  ok(clRetainMemObject(buffer));
  ok(clReleaseMemObject(buffer));
  release_if_fixed(clReleaseMemObject, buffer);
  release_if_fixed(clReleaseMemObject, buffer);
}

// The program's count on the parent goes to 0, then back to 1 through a query.
SCENARIO(revived_parent) {
  const Session session;
  cl_mem parent = session.buffer(4096);
  const cl_buffer_region region{0, 1024};
  cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  ok(clReleaseMemObject(parent));
  cl_mem borrowed = nullptr;
  ok(clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(void*), &borrowed, nullptr));
  const bool revived = clRetainMemObject(borrowed) == CL_SUCCESS;  // Intel's CPU runtime refuses
  ok(clReleaseMemObject(part));
  if (fixed() && revived) ok(clReleaseMemObject(borrowed));
}

SCENARIO(shared_memory) {
  const Session session;
  const auto allocate = [&] {
    return clSVMAlloc(session.context, CL_MEM_READ_WRITE, 256, 0);  // at: svm
  };
  std::array pointers = {allocate(), allocate(), allocate(), allocate()};
  const auto free_by_callback = [](cl_command_queue, cl_uint, void** freed, void* context) {
    clSVMFree(static_cast<cl_context>(context), freed[0]);
  };
  clSVMFree(session.context, pointers[0]);
  ok(clEnqueueSVMFree(session.queue, 1, &pointers[1], nullptr, nullptr, 0, nullptr, nullptr));
  ok(clEnqueueSVMFree(session.queue, 1, &pointers[2], free_by_callback, session.context, 0, nullptr,
                      nullptr));
  ok(clFinish(session.queue));
  if (fixed()) clSVMFree(session.context, pointers[3]);
}

// Each thread leaks one buffer, amid shared objects and events that callbacks release.
SCENARIO(eight_threads) {
  const Session session;
  const auto work = [&] {
    for (int i = 0; i < 500; ++i) {
      ok(clRetainContext(session.context));
      ok(clRetainMemObject(session.scratch));
      cl_mem own = session.buffer(16);
      void* mapped = clEnqueueMapBuffer(session.queue, own, CL_FALSE, CL_MAP_READ, 0, 4, 0, nullptr,
                                        nullptr, nullptr);
      const auto unmap = [&] {
        return clEnqueueUnmapMemObject(session.queue, own, mapped, 0, nullptr, nullptr);
      };
      cl_int status = unmap();
      if (status == CL_INVALID_VALUE) {  // Rusticl 22.3 refuses until the map has run
        ok(clFinish(session.queue));
        status = unmap();
      }
      ok(status);
      ok(clReleaseMemObject(own));
      ok(clReleaseMemObject(session.scratch));
      cl_event done = nullptr;
      session.fill(nullptr, &done);
      ok(clWaitForEvents(1, &done));
      const auto release = [](cl_event event, cl_int, void*) { ok(clReleaseEvent(event)); };
      ok(clSetEventCallback(done, CL_COMPLETE, release, nullptr));
      ok(clReleaseContext(session.context));
    }
    release_if_fixed(clReleaseMemObject, session.buffer(32));
  };
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

SCENARIO(many_buffers) {
  const Session session;
  std::vector<cl_mem> buffers(20'000);
  for (cl_mem& buffer : buffers) buffer = session.buffer(4);
  for (cl_mem buffer : buffers) release_if_fixed(clReleaseMemObject, buffer);
}

SCENARIO(no_context) {
  cl_uint platforms = 0;
  ok(clGetPlatformIDs(0, nullptr, &platforms));
}

// As clBLAS did: a private event orders two kernels, and is then forgotten.
SCENARIO(library_chains_kernels) {
  const Session session;
  cl_program program = session.program("kernel void scale() {}");
  chain_kernels(session.queue, program, fixed());
  ok(clFinish(session.queue));
  ok(clReleaseProgram(program));
}

// One line launches both kernels, and leaks each event.
SCENARIO(two_kernels_one_line) {
  const Session session;
  cl_program program = session.program("kernel void blur() {} kernel void sharpen() {}");
  for (const char* name : {"blur", "blur", "sharpen"}) {
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    cl_event done = nullptr;
    ok(clEnqueueTask(session.queue, kernel, 0, nullptr, &done));
    ok(clReleaseKernel(kernel));
  }
  ok(clFinish(session.queue));
  ok(clReleaseProgram(program));
}

SCENARIO(two_leaks_at_the_end) {
  const Session session;
  for (int i = 0; i < 2; ++i) expect(session.buffer(64) != nullptr, "a buffer");
}
