// Faults that reach OpenCL through a function of the program's own. In each scenario, the line
// marked "caller" has the fault and another caller is correct. With "alone" that other one is left
// out, and then nothing shows that the line marked "wrapper" is not at fault.
#include <unistd.h>

#include <cstdlib>

#include "session.hpp"

namespace {

bool has_correct_caller() { return !has_argument("alone"); }

cl_mem checked_buffer(cl_context context, size_t bytes) {
  cl_mem buffer = clCreateBuffer(context, 0, bytes, nullptr, nullptr);  // at: wrapper
  expect(buffer != nullptr, "a buffer");
  return buffer;
}

cl_mem device_buffer(const Session& session, size_t bytes) {
  return checked_buffer(session.context, bytes);  // at: outer wrapper
}

cl_int release_buffer(cl_mem buffer) {
  return clReleaseMemObject(buffer);  // at: wrapper
}

cl_int clear_buffer(const Session& session, cl_mem buffer) {
  return clEnqueueFillBuffer(session.queue, buffer, "", 1, 0, 4, 0, {}, {});  // at: wrapper
}

void use_a_buffer_correctly(const Session& session) {
  if (!has_correct_caller()) return;
  cl_mem buffer = device_buffer(session, 1024);
  ok(release_buffer(buffer));
}

void clear_correctly(const Session& session) {
  if (!has_correct_caller()) return;
  ok(clear_buffer(session, session.scratch));
  ok(clFinish(session.queue));
}

void load_lookup_table(const Session& session) {
  device_buffer(session, 1 << 20);  // at: table
}

void draw_frame(const Session& session) {
  device_buffer(session, 16);  // at: caller
}

// NOLINTNEXTLINE(misc-no-recursion)
cl_mem build_tree(const Session& session, int depth) {
  cl_mem node = device_buffer(session, 16);  // at: caller
  if (depth > 0) build_tree(session, depth - 1);
  if (depth > 0) build_tree(session, depth - 1);
  return node;
}

}  // namespace

SCENARIO(wrapped_leak) {
  const Session session;
  if (has_argument("table")) load_lookup_table(session);
  for (int frame = 0; frame < number("frames", 100); ++frame) {
    draw_frame(session);
    use_a_buffer_correctly(session);
  }
  if (has_argument("meet")) meet_test("ready");
  if (has_argument("die")) ::_exit(0);
}

SCENARIO(wrapped_recursion) {
  const Session session;
  use_a_buffer_correctly(session);
  ok(release_buffer(build_tree(session, 0)));
  ok(release_buffer(build_tree(session, 3)));
}

// "leak" adds a second cause at the same wrapper.
SCENARIO(wrapped_growth) {
  const Session session;
  std::vector<cl_mem> kept;
  for (int frame = 0; frame < number("frames", 400); ++frame) {
    cl_mem buffer = device_buffer(session, 16);  // at: caller
    kept.push_back(buffer);
    use_a_buffer_correctly(session);
    if (has_argument("leak")) load_lookup_table(session);
  }
  if (has_argument("meet")) meet_test("ready");
  for (cl_mem buffer : kept) ok(release_buffer(buffer));
}

// No one caller has enough for a finding.
SCENARIO(wrapped_growth_in_shares) {
  const Session session;
  std::vector<cl_mem> kept;
  for (int frame = 0; frame < 100; ++frame) {
    kept.push_back(device_buffer(session, 16));
    kept.push_back(device_buffer(session, 16));
    kept.push_back(device_buffer(session, 16));
    use_a_buffer_correctly(session);
  }
  if (has_argument("leak")) return;
  for (cl_mem buffer : kept) ok(release_buffer(buffer));
}

SCENARIO(wrapped_churn) {
  const Session session;
  use_a_buffer_correctly(session);
  for (int frame = 0; frame < number("frames", 200); ++frame) {
    cl_mem buffer = device_buffer(session, 1 << 20);  // at: caller
    session.fill(buffer);
    ok(clFinish(session.queue));
    ok(release_buffer(buffer));
  }
}

SCENARIO(wrapped_over_release) {
  const Session session;
  use_a_buffer_correctly(session);
  cl_mem buffer = session.buffer(16);
  ok(clReleaseMemObject(buffer));
  release_buffer(buffer);  // at: caller
}

SCENARIO(wrapped_use_after_release) {
  const Session session;
  clear_correctly(session);
  cl_mem buffer = session.buffer(16);
  ok(clReleaseMemObject(buffer));
  clear_buffer(session, buffer);  // at: caller
}

SCENARIO(wrapped_null_handle) {
  const Session session;
  use_a_buffer_correctly(session);
  release_buffer(nullptr);  // at: caller
  if (has_argument("again")) release_buffer(nullptr);
}

SCENARIO(wrapped_late_call) {
  const Session session;
  use_a_buffer_correctly(session);
  static cl_mem buffer = session.buffer(16);
  const auto clean_up = [] {
    ok(release_buffer(buffer));  // at: caller
  };
  expect(std::atexit(clean_up) == 0, "an exit handler");
}

SCENARIO(wrapped_mapping) {
  const Session session;
  const auto map = [queue = session.queue](cl_mem buffer) {
    return clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 4, 0, {}, {}, {});  // at: wrapper
  };
  if (has_correct_caller())
    ok(clEnqueueUnmapMemObject(session.queue, session.scratch, map(session.scratch), 0, {}, {}));
  map(session.scratch);  // at: caller
  ok(clFinish(session.queue));
}

SCENARIO(wrapped_stall) {
  const Session session;
  const auto new_event = [&] {
    return clCreateUserEvent(session.context, nullptr);  // at: wrapper
  };
  if (has_correct_caller()) ok(clReleaseEvent(new_event()));
  cl_event gate = new_event();  // at: caller
  session.fill(gate);
  ok(clReleaseEvent(gate));
}

// The fake driver ends the process in a wait that would never return.
SCENARIO(wrapped_hang) {
  const Session session;
  const auto synchronise = [&] {
    ok(clFinish(session.queue));  // at: wrapper
  };
  if (has_correct_caller()) synchronise();
  const Gate gate(session);
  gate.block(session.queue);
  synchronise();  // at: caller
}

SCENARIO(wrapped_unflushed) {
  const Session session;
  cl_command_queue other = session.new_queue();
  const auto follow = [&](cl_event event) {
    ok(clEnqueueMarkerWithWaitList(other, 1, &event, nullptr));  // at: wrapper
    ok(clFinish(other));
    ok(clReleaseEvent(event));
  };
  cl_event done = nullptr;
  if (has_correct_caller()) {
    session.fill(nullptr, &done);
    ok(clFlush(session.queue));
    follow(done);
  }
  session.fill(nullptr, &done);
  follow(done);  // at: caller
  ok(clReleaseCommandQueue(other));
}

SCENARIO(wrapped_write) {
  const Session session;
  static int source = 0;
  const auto upload = [queue = session.queue, to = session.scratch] {
    ok(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, 4, &source, 0, {}, {}));  // at: wrapper
  };
  if (has_correct_caller()) upload();
  ok(clFinish(session.queue));
  upload();  // at: caller
  ++source;
  ok(clFinish(session.queue));
}

SCENARIO(wrapped_backlog) {
  const Session session;
  clear_correctly(session);
  const Gate gate(session);
  gate.block(session.queue);
  for (int i = 0; i < 10'100; ++i) ok(clear_buffer(session, session.scratch));  // at: caller
  if (has_argument("meet")) meet_test("ready");
  gate.open();
  ok(clFinish(session.queue));
}

SCENARIO(wrapped_unwaited) {
  const Session session;
  clear_correctly(session);
  ok(clear_buffer(session, session.scratch));  // at: caller
}

SCENARIO(wrapped_failure) {
  const Session session;
  const auto allocate = [&](size_t bytes) {
    return clCreateBuffer(session.context, 0, bytes, nullptr, nullptr);  // at: wrapper
  };
  if (has_correct_caller()) ok(clReleaseMemObject(allocate(16)));
  expect(allocate(1 << 30) == nullptr, "no room");  // at: caller
}

SCENARIO(wrapped_idle) {
  const Session session;
  use_a_buffer_correctly(session);
  std::vector<cl_mem> results(4);
  for (cl_mem& result : results) {
    result = device_buffer(session, 32 << 20);  // at: caller
    session.fill(result);
    ok(clFinish(session.queue));
  }
  for (cl_mem result : results) ok(clReleaseMemObject(result));
}
