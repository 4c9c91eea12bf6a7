// The most memory that a program has at once, and who has it.
#include <barrier>
#include <csignal>
#include <iostream>
#include <thread>
#include <utility>

#include "session.hpp"

namespace {

constexpr size_t mebibyte = 1 << 20;

void release_all(std::vector<cl_mem>& buffers) {
  for (; !buffers.empty(); buffers.pop_back()) ok(clReleaseMemObject(buffers.back()));
}

}  // namespace

// The peak lasts for one call in 6,000.
SCENARIO(brief_peak) {
  const Session session;
  const auto turn_over = [&] {
    for (int i = 0; i < 3000; ++i) ok(clReleaseMemObject(session.buffer(64)));
  };
  turn_over();
  std::vector<cl_mem> buffers(7);
  for (int i = 0; i < 6; ++i) buffers[i] = session.buffer(16 * mebibyte);  // at: tiles
  buffers[6] = session.buffer(32 * mebibyte);                              // at: table
  release_all(buffers);
  turn_over();
  if (has_argument("meet")) meet_test("ready");
}

// The buffer is released, but a sub-buffer keeps it while another is made.
SCENARIO(peak_through_sub_buffer) {
  const Session session;
  cl_mem whole = session.buffer(4 * mebibyte);
  const cl_buffer_region region = {0, 1024};
  cl_mem piece = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  ok(clReleaseMemObject(whole));
  ok(clReleaseMemObject(session.buffer(mebibyte)));
  ok(clReleaseMemObject(piece));
  ok(clReleaseMemObject(session.buffer(2 * mebibyte)));
}

SCENARIO(peak_with_svm) {
  const Session session;
  void* shared = clSVMAlloc(session.context, CL_MEM_READ_WRITE, 2 * mebibyte, 0);  // at: svm
  ok(clReleaseMemObject(session.buffer(mebibyte)));
  clSVMFree(session.context, shared);
}

// Each thread has 1 MiB at the barrier, and less at all other times.
SCENARIO(peak_of_threads) {
  const Session session;
  constexpr int threads = 4;
  std::barrier together(threads);
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (int i = 0; i < 2000; ++i) ok(clReleaseMemObject(session.buffer(1024 + i)));
      cl_mem large = session.buffer(mebibyte);
      together.arrive_and_wait();
      ok(clReleaseMemObject(large));
    });
  }
}

// Some are launched on a queue that is gone by the end.
SCENARIO(seven_launches) {
  const Session session;
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  for (cl_uint i = 0; i < 3; ++i) ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &session.scratch));
  cl_command_queue other = session.new_queue();
  const size_t one = 1;
  for (int i = 0; i < 7; ++i)
    ok(clEnqueueNDRangeKernel(i < 3 ? other : session.queue, kernel, 1, {}, &one, {}, 0, {}, {}));
  session.fill();
  ok(clFinish(other));
  ok(clFinish(session.queue));
  ok(clReleaseCommandQueue(other));
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

// A collector that frees results only when there are "batch" of them.
SCENARIO(late_collector) {
  const Session session;
  std::vector<cl_mem> garbage;
  for (int pass = 0; pass < 200; ++pass) {
    const size_t bytes = number("mebibytes", 4) * mebibyte;
    garbage.push_back(clCreateBuffer(session.context, 0, bytes, {}, {}));  // at: result
    session.fill(garbage.back());
    if (!has_argument("unwaited")) ok(clFinish(session.queue));
    if (std::ssize(garbage) < number("batch", 25)) continue;
    if (has_argument("used-again")) {
      for (cl_mem buffer : garbage) session.fill(buffer);
    }
    ok(clFinish(session.queue));
    release_all(garbage);
  }
}

// The new buffer is made while the old one, which is as large, still exists.
SCENARIO(replace_a_buffer) {
  const Session session;
  cl_mem buffer = session.buffer(128 * mebibyte);
  session.fill(buffer);
  ok(clFinish(session.queue));
  cl_mem successor = session.buffer(128 * mebibyte);
  ok(clReleaseMemObject(buffer));
  ok(clReleaseMemObject(successor));
}

// A host that never exits. Each line from the test is a job, which leaks a buffer.
SCENARIO(daemon_jobs) {
  const Session session;
  std::vector<cl_mem> pool(8);
  for (cl_mem& buffer : pool) buffer = session.buffer(8 * mebibyte);  // at: pool
  std::vector<cl_mem> leaked;
  for (int job = 0; job < 5; ++job) {
    meet_test("idle");
    leaked.push_back(session.buffer(mebibyte));  // at: job
  }
  meet_test("idle");
  ok(clReleaseMemObject(pool.back()));
  pool.pop_back();
  meet_test("idle");
  release_all(leaked);
  release_all(pool);
}

// One line has 20 MiB through five callers, and another has 6 MiB.
SCENARIO(peak_through_callers) {
  const Session session;
  std::vector<cl_mem> buffers;
  const auto layer = [&](size_t bytes = 4 * mebibyte) {
    if (has_argument("helper")) return buffers.push_back(session.buffer(bytes));
    buffers.push_back(clCreateBuffer(session.context, 0, bytes, {}, {}));  // at: layer
  };
  if (has_argument("bias")) layer(64);  // this makes it look like a wrapper
  layer();
  layer();
  layer();
  layer();
  layer();
  buffers.push_back(clCreateBuffer(session.context, 0, 6 * mebibyte, {}, {}));
  if (has_argument("too-much")) clCreateBuffer(session.context, 0, 900 * mebibyte, {}, {});
  release_all(buffers);
}

// Two lines take turns to set a new peak, until the process is killed.
SCENARIO(ever_higher_peak) {
  const Session session;
  constexpr size_t first = mebibyte * mebibyte;  // the fake driver only counts it
  for (size_t bytes = first;; bytes += 128) {
    ok(clReleaseMemObject(clCreateBuffer(session.context, 0, bytes, {}, {})));
    ok(clReleaseMemObject(clCreateBuffer(session.context, 0, bytes + 64, {}, {})));
    if (bytes == first + 128'000) std::cout << "rising" << std::endl;
  }
}

// The next buffer is made as soon as the driver has destroyed the last, inside that one's release.
SCENARIO(allocate_on_destruction) {
  Session session;
  cl_mem last = session.buffer(100 * mebibyte);
  session.fill(last);
  ok(clFinish(session.queue));
  const auto make_next = [](cl_mem, void* given) {
    ok(clReleaseMemObject(static_cast<Session*>(given)->buffer(101 * mebibyte)));
  };
  ok(clSetMemObjectDestructorCallback(last, make_next, &session));
  if (has_argument("sub-buffer")) {
    const cl_buffer_region region = {0, 1024};
    cl_mem piece = clCreateSubBuffer(last, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
    ok(clReleaseMemObject(std::exchange(last, piece)));
  }
  ok(clReleaseMemObject(last));
}

// A pool's buffers are made for a warm-up, and then handed to a line that keeps them.
SCENARIO(pool_changes_hands) {
  const Session session;
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  std::vector<cl_mem> pool(100);
  for (cl_mem& buffer : pool) {
    buffer = clCreateBuffer(session.context, 0, mebibyte, {}, {});  // at: warm-up
    if (!has_argument("unused")) session.fill(buffer);
    ok(clFinish(session.queue));
  }
  for (size_t i = 0; i < 60 && !has_argument("unused"); ++i) {
    for (cl_uint index = 0; index < 3; ++index)
      ok(clSetKernelArg(kernel, index, sizeof(cl_mem), &pool[i]));
    const size_t one = 1;
    ok(clEnqueueNDRangeKernel(session.queue, kernel, 1, {}, &one, {}, 0, {}, {}));  // at: hoard
  }
  ok(clFinish(session.queue));
  if (has_argument("too-much")) clCreateBuffer(session.context, 0, 900 * mebibyte, {}, {});
  if (has_argument("dies-in-release")) {
    const auto fail_and_die = [](cl_mem, void* context) {
      clCreateBuffer(static_cast<cl_context>(context), 0, 900 * mebibyte, {}, {});
      std::raise(SIGKILL);
    };
    ok(clSetMemObjectDestructorCallback(pool.back(), fail_and_die, session.context));
  }
  if (!has_argument("leak")) release_all(pool);
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

// So many lines hold memory that the page has no colour for each.
SCENARIO(ten_lines) {
  const Session session;
  cl_context context = session.context;
  // clang-format off
  std::vector<cl_mem> buffers = {
      clCreateBuffer(context, 0, 10 * mebibyte, {}, {}),
      clCreateBuffer(context, 0, 9 * mebibyte, {}, {}),
      clCreateBuffer(context, 0, 8 * mebibyte, {}, {}),
      clCreateBuffer(context, 0, 7 * mebibyte, {}, {}),
      clCreateBuffer(context, 0, 6 * mebibyte, {}, {}),
      clCreateBuffer(context, 0, 5 * mebibyte, {}, {}),
      clCreateBuffer(context, 0, 4 * mebibyte, {}, {}),
      clCreateBuffer(context, 0, 3 * mebibyte, {}, {}),  // at: eighth
      clCreateBuffer(context, 0, 2 * mebibyte, {}, {})};
  // clang-format on
  release_all(buffers);
}
