// Memory that the program releases while commands still need it.
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <memory>
#include <utility>

#include "kernels/invert.hpp"
#include "session.hpp"

namespace {

constexpr size_t mib = 1 << 20;

// The device runs only when the loop waits: every "wait-every" passes, and at the end.
template <class Pass>
void run_passes(const Session& session, int passes, Pass pass) {
  const int batch = number("wait-every", passes);
  for (int done = 0; done < passes; done += batch) {
    const Gate gate(session);
    gate.block(session.queue);
    for (int i = 0; i < batch; ++i) pass();
    gate.open();
    ok(clFinish(session.queue));
  }
}

cl_mem new_frame(const Session& session) {
  const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = 2048;
  shape.image_height = 1024;
  return clCreateImage(session.context, CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr);
}

class Kernel {
 public:
  Kernel(const Session& session, const char* source, const char* name) : queue_(session.queue) {
    cl_program program = session.program(source);
    kernel_ = clCreateKernel(program, name, nullptr);
    ok(clReleaseProgram(program));
  }
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel() { ok(clReleaseKernel(kernel_)); }

  void bind(std::initializer_list<cl_mem> objects) const {
    cl_uint index = 0;
    for (cl_mem object : objects) ok(clSetKernelArg(kernel_, index++, sizeof(cl_mem), &object));
  }

  void launch() const {
    const std::array<size_t, 2> size = {1, 1};
    ok(clEnqueueNDRangeKernel(queue_, kernel_, 2, nullptr, size.data(), nullptr, 0,  // at: launch
                              nullptr, nullptr));
  }

 private:
  cl_command_queue queue_;
  cl_kernel kernel_ = nullptr;
};

}  // namespace

SCENARIO(map_and_release) {
  const Session session;
  run_passes(session, number("passes", 160), [&] {
    cl_mem buffer = session.buffer(2 * mib);
    void* mapped = clEnqueueMapBuffer(session.queue, buffer, CL_FALSE, CL_MAP_READ, 0, 4, 0,
                                      nullptr, nullptr, nullptr);
    ok(clEnqueueUnmapMemObject(session.queue, buffer, mapped, 0, nullptr, nullptr));  // at: unmap
    ok(clReleaseMemObject(buffer));
  });
}

// Each pass filters the last image into a new one, and never reads back.
SCENARIO(filter_loop) {
  const Session session;
  const Kernel invert(session, kernels::invert, "invert");
  cl_mem frame = new_frame(session);
  run_passes(session, 37, [&] {
    cl_mem next = new_frame(session);
    invert.bind({frame, next});
    invert.launch();
    ok(clReleaseMemObject(std::exchange(frame, next)));
  });
  ok(clReleaseMemObject(frame));
}

// The argument says how a command comes to need the buffer, if it does.
SCENARIO(use_and_release) {
  const Session session;
  const Kernel add(session, kernels::vector_add, "vector_add");
  static const int value = 0;
  run_passes(session, number("passes", 40), [&] {
    cl_mem buffer = session.buffer(8 * mib);
    const cl_buffer_region region = {0, 1024};
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
    if (has_argument("write")) {
      ok(clEnqueueWriteBuffer(session.queue, buffer, CL_FALSE, 0, sizeof value, &value, 0, nullptr,
                              nullptr));
    }
    if (has_argument("copy"))
      ok(clEnqueueCopyBuffer(session.queue, session.scratch, buffer, 0, 0, 4, 0, nullptr, nullptr));
    add.bind({session.scratch, session.scratch, has_argument("sub-buffer") ? part : buffer});
    if (!has_argument("argument") && !has_argument("sub-buffer"))
      add.bind({session.scratch, session.scratch, session.scratch});
    add.launch();
    ok(clReleaseMemObject(buffer));
    ok(clReleaseMemObject(part));
  });
}

// Large, but it is released once.
SCENARIO(release_a_model) {
  const Session session;
  run_passes(session, 1, [&] {
    std::vector<cl_mem> weights(40);
    for (cl_mem& buffer : weights) session.fill(buffer = session.buffer(8 * mib));
    for (cl_mem buffer : weights) {
      for (int step = 0; step < 3; ++step) session.fill(buffer);
    }
    for (cl_mem buffer : weights) ok(clReleaseMemObject(buffer));
  });
}

#ifdef __linux__
// It dies, as at the hands of the OOM killer, when it has 150 MiB more than at the start.
SCENARIO(run_into_a_cap) {
  const Session session;
  const std::vector<char> content(2 * mib, 1);
  rlim_t pages = 0;
  std::ifstream sizes("/proc/self/statm");
  for (int field = 0; field < 6; ++field) sizes >> pages;  // the sixth is the data
  const rlimit cap = {pages * ::getpagesize() + 150 * mib, RLIM_INFINITY};
  expect(::setrlimit(RLIMIT_DATA, &cap) == 0, "a memory cap");
  run_passes(session, 1000, [&] {
    cl_mem buffer = clCreateBuffer(session.context, CL_MEM_COPY_HOST_PTR, content.size(),
                                   const_cast<char*>(content.data()), nullptr);
    if (buffer == nullptr) static_cast<void>(std::raise(SIGKILL));
    session.fill(buffer);
    ok(clReleaseMemObject(buffer));
  });
}
#endif

// No user event holds the device back, so the fake driver's script decides what has finished.
SCENARIO(fill_and_release) {
  const Session session;
  session.fill();
  ok(clFinish(session.queue));
  const int interval = number("wait-every", INT32_MAX);
  for (int pass = 1; pass <= number("passes", 50); ++pass) {
    cl_mem buffer = session.buffer(2 * mib);
    session.fill(buffer);
    if (has_argument("flush")) ok(clFlush(session.queue));
    ok(clReleaseMemObject(buffer));
    if (pass % interval == 0) ok(clFinish(session.queue));
  }
  ok(clFinish(session.queue));
}

// As OpenCV does, it keeps each buffer until it learns that the buffer's command has ended.
SCENARIO(pool_behind_commands) {
  const Session session;
  for (int pass = 0; pass < 37; ++pass) {
    cl_mem buffer = session.buffer(8 * mib);
    cl_event done = nullptr;
    ok(clEnqueueFillBuffer(session.queue, buffer, "", 1, 0, 4, 0, {}, &done));  // at: pooled
    if (has_argument("poll")) {
      cl_int status = CL_COMPLETE;
      ok(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
    } else if (!has_argument("no-pool")) {
      const auto give_back = [](cl_event, cl_int, void* kept) {
        clReleaseMemObject(static_cast<cl_mem>(kept));
      };
      const auto keep_for_reuse = [](cl_event, cl_int, void*) {};
      ok(clSetEventCallback(done, CL_COMPLETE, has_argument("reuse") ? +keep_for_reuse : +give_back,
                            buffer));
    }
    ok(clReleaseEvent(done));
    if (fixed()) ok(clFinish(session.queue));
  }
  if (has_argument("wait-at-end")) ok(clFinish(session.queue));
}
