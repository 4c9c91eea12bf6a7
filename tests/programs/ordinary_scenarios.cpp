// What real software does, and a strict reading of the rules would warn about. Each has a variant
// in which the warning is deserved.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "session.hpp"

namespace {

void launch_on(const Session& session, cl_kernel kernel, cl_mem first, cl_mem second) {
  const size_t one = 1;
  ok(clSetKernelArg(kernel, 0, sizeof(void*), &first));
  ok(clSetKernelArg(kernel, 1, sizeof(void*), &second));
  ok(clSetKernelArg(kernel, 2, sizeof(void*), &session.scratch));
  ok(clEnqueueNDRangeKernel(session.queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));
}

cl_kernel new_vector_add(const Session& session) {
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  ok(clReleaseProgram(program));
  return kernel;
}

// It has a few buffers for good, and with "grows" one more for each job.
[[noreturn]] void work_until_killed() {
  const Session session;
  for (int i = 0; i < 5; ++i) expect(session.buffer(64) != nullptr, "a buffer");
  for (int job = 0; job < (has_argument("grows") ? 20 : 1); ++job) {
    if (has_argument("grows")) clCreateBuffer(session.context, 0, 64, nullptr, nullptr);  // at: job
    session.fill();
    ok(clFinish(session.queue));
  }
  static_cast<void>(std::raise(SIGKILL));
  std::abort();
}

}  // namespace

// A command on a lasting queue, and then stages that each wait for the last on a queue of their
// own. With "uses", each stage names the same SVM. Queues are released one by one, or with "at-end"
// newest first.
SCENARIO(chain_of_released_queues) {
  const Session session;
  void* shared = clSVMAlloc(session.context, CL_MEM_READ_WRITE, 64, 0);
  std::vector<cl_command_queue> queues;
  cl_event last = nullptr;
  ok(clEnqueueSVMMemFill(session.queue, shared, "", 1, 64, 0, nullptr, &last));  // at: first
  ok(clFlush(session.queue));
  for (int left = number("stages", 0); left > 0; --left) {
    cl_command_queue stage = queues.emplace_back(session.new_queue());
    cl_event before = last;
    ok(has_argument("uses")
           ? clEnqueueSVMMemFill(stage, shared, "", 1, 64, 1, &before, &last)
           : clEnqueueFillBuffer(stage, session.scratch, "", 1, 0, 4, 1, &before, &last));
    ok(clFlush(stage));
    ok(clReleaseEvent(before));
    if (has_argument("at-end")) continue;
    ok(clReleaseCommandQueue(stage));
    queues.pop_back();
  }
  for (; !queues.empty(); queues.pop_back()) ok(clReleaseCommandQueue(queues.back()));
  if (!has_argument("too-soon")) ok(clWaitForEvents(1, &last));
  clSVMFree(session.context, shared);  // at: free
  ok(clWaitForEvents(1, &last));
  ok(clReleaseEvent(last));
}

// With "unused", the later work is on other memory. With "working", it starts during the upload.
SCENARIO(upload_then_use) {
  const Session session;
  const std::vector<char> picture(2 << 20);
  std::vector<cl_mem> frames(40);
  std::vector<cl_event> uploads(frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    frames[i] = session.buffer(picture.size());
    ok(clEnqueueWriteBuffer(session.queue, frames[i], CL_TRUE, 0, picture.size(), picture.data(), 0,
                            nullptr, &uploads[i]));
    if (has_argument("working")) session.fill();
  }
  for (cl_mem frame : frames)
    ok(clEnqueueCopyBuffer(session.queue, has_argument("unused") ? session.scratch : frame,
                           session.scratch, 0, 512, 4, 0, nullptr, nullptr));
  ok(clFinish(session.queue));
  for (cl_event upload : uploads) ok(clReleaseEvent(upload));
  for (cl_mem frame : frames) ok(clReleaseMemObject(frame));
}

SCENARIO(one_matrix_twice) {
  const Session session;
  cl_kernel kernel = new_vector_add(session);
  std::array<float, 64> matrix{};
  cl_mem_flags flags = CL_MEM_USE_HOST_PTR;
  if (has_argument("read-only")) flags |= CL_MEM_READ_ONLY;
  cl_mem first = clCreateBuffer(session.context, flags, sizeof matrix, matrix.data(), nullptr);
  if (has_argument("write-only")) flags |= CL_MEM_WRITE_ONLY;
  cl_mem second =
      clCreateBuffer(session.context, flags, sizeof matrix, matrix.data(), nullptr);  // at: twice
  launch_on(session, kernel, first, has_argument("apart") ? first : second);
  if (has_argument("apart")) launch_on(session, kernel, second, second);
  if (has_argument("then-filled")) session.fill(first);
  if (has_argument("then-mapped")) {
    void* mapped = clEnqueueMapBuffer(session.queue, first, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      sizeof matrix, 0, nullptr, nullptr, nullptr);
    ok(clEnqueueUnmapMemObject(session.queue, first, mapped, 0, nullptr, nullptr));
  }
  if (has_argument("again")) launch_on(session, kernel, first, second);
  ok(clFinish(session.queue));
  ok(clReleaseKernel(kernel));
  ok(clReleaseMemObject(first));
  ok(clReleaseMemObject(second));
}

SCENARIO(repeat_a_read) {
  const Session session;
  std::array<char, 64> result{};
  for (size_t i = 0; i < 5; ++i) {
    if (has_argument("between")) session.fill();
    ok(clEnqueueReadBuffer(session.queue, session.scratch, CL_FALSE,
                           has_argument("onward") ? 64 * i : 0, 64, result.data(), 0, nullptr,
                           nullptr));
  }
  ok(clFinish(session.queue));
}

SCENARIO(leave_last_command) {
  const Session session;
  static std::array<char, 64> host{};
  cl_command_queue queue = session.queue;
  if (has_argument("read"))
    ok(clEnqueueReadBuffer(queue, session.scratch, CL_FALSE, 0, 64, host.data(), 0, nullptr,
                           nullptr));
  if (has_argument("write"))
    ok(clEnqueueWriteBuffer(queue, session.scratch, CL_FALSE, 0, 64, host.data(), 0, nullptr,
                            nullptr));
  if (has_argument("map")) {
    void* mapped = clEnqueueMapBuffer(queue, session.scratch, CL_FALSE, number("flags", 0), 0, 64,
                                      0, nullptr, nullptr, nullptr);
    ok(clEnqueueUnmapMemObject(queue, session.scratch, mapped, 0, nullptr, nullptr));
  }
  if (has_argument("migrate"))
    ok(clEnqueueMigrateMemObjects(queue, 1, &session.scratch, number("flags", 0), 0, nullptr,
                                  nullptr));
  if (has_argument("killed")) static_cast<void>(std::raise(SIGKILL));
}

SCENARIO(terminated_worker) {
  const int status = number("status", 0);
  const bool is_alone = has_argument("alone");
  if (is_alone || ::fork() == 0) work_until_killed();
  ::waitpid(-1, nullptr, 0);
  std::exit(status);
}

// The argument after "jvm" is the path of a library that stands for one.
SCENARIO(ended_by_other_code) {
  void* jvm = has_argument("jvm") ? ::dlopen(arguments().at(1).c_str(), RTLD_NOW) : nullptr;
  const Session session;
  const auto leave = [](cl_program, void*) { std::exit(1); };
  const char* source = "";
  cl_program program = clCreateProgramWithSource(session.context, 1, &source, nullptr, nullptr);
  if (jvm != nullptr) reinterpret_cast<void (*)(int)>(::dlsym(jvm, "halt"))(number("status", 0));
  clBuildProgram(program, 0, nullptr, "", has_argument("callback") ? +leave : nullptr, nullptr);
  std::exit(number("status", 0));
}
