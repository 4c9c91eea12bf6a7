// Ways to die or to hang, each with what OpenCL was doing then.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <future>
#include <iostream>
#include <thread>

#include "session.hpp"

namespace {

// As a fault would end it, or with `killed`, a request to stop. A driver or a sanitizer may have a
// handler of its own.
void end_abruptly() {
  if (has_argument("killed")) static_cast<void>(std::raise(SIGKILL));
  static_cast<void>(std::signal(SIGSEGV, SIG_DFL));
  static_cast<void>(std::raise(SIGSEGV));
}

void ask_about_device(const Session& session, int times) {
  cl_device_type type = 0;
  for (int i = 0; i < times; ++i)
    ok(clGetDeviceInfo(session.device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
}

struct WithAdder : Session {
  WithAdder()
      : built(program()), kernel(clCreateKernel(built, "vector_add", nullptr)) {}  // at: kernel
  WithAdder(const WithAdder&) = delete;
  WithAdder& operator=(const WithAdder&) = delete;
  ~WithAdder() {
    ok(clReleaseKernel(kernel));
    ok(clReleaseProgram(built));
  }

  void add(cl_mem terms, cl_mem sum, size_t items, cl_event after = nullptr) const {
    const std::array buffers = {terms, terms, sum};
    for (cl_uint i = 0; i < 3; ++i) ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers.at(i)));
    const cl_uint count = after != nullptr ? 1 : 0;
    const cl_event* list = after != nullptr ? &after : nullptr;
    ok(clEnqueueNDRangeKernel(queue, kernel, 1, {}, &items, {}, count, list, {}));  // at: launch
  }

  cl_program built;
  cl_kernel kernel;
};

cl_program failed_build(const Session& session, const char* source) {
  cl_program program = clCreateProgramWithSource(session.context, 1, &source, nullptr, nullptr);
  const cl_int status = clBuildProgram(program, 1, &session.device, "", {}, {});  // at: build
  expect(status != CL_SUCCESS, "a failed build");
  return program;
}

void CL_CALLBACK wait_for_own_queue(cl_event /*event*/, cl_int /*status*/, void* queue) {
  clFinish(static_cast<cl_command_queue>(queue));  // at: wait in callback
}

}  // namespace

// For the fake driver. One line launches three times, and unless fixed, the second has too small a
// buffer. All buffers are released before the wait.
SCENARIO(outrun_buffer) {
  const WithAdder session;
  const size_t items = 4096;
  cl_mem large = clCreateBuffer(session.context, 0, items * 4, nullptr, nullptr);  // at: large
  cl_mem small =
      clCreateBuffer(session.context, 0, fixed() ? items : items - 1, {}, {});  // at: small
  for (cl_mem sum : {large, small, large}) session.add(large, sum, items);
  ok(clReleaseMemObject(small));
  ok(clReleaseMemObject(large));
  cl_int status = CL_SUCCESS;
  if (has_argument("read")) {
    char byte = 0;
    status =
        clEnqueueReadBuffer(session.queue, session.scratch, 1, 0, 1, &byte, 0, {}, {});  // at: read
  } else if (has_argument("events")) {
    cl_event done = nullptr;
    session.fill(nullptr, &done);
    status = clWaitForEvents(1, &done);  // at: events
    ok(clReleaseEvent(done));
  } else {
    status = clFinish(session.queue);  // at: finish
  }
  if (has_argument("abort") && status != CL_SUCCESS) std::abort();
}

// The kernel really runs far past its buffers, once the test has seen the wait begin.
SCENARIO(outrun_buffer_for_real) {
  const WithAdder session;
  const Gate gate(session);
  session.add(session.scratch, session.scratch, size_t{1} << 30, gate.event);
  const std::jthread opener([&] {
    meet_test(std::to_string(::getpid()));
    gate.open();
  });
  clFinish(session.queue);  // at: real finish
}

// It dies `calls` calls after one that fails, and does not check.
SCENARIO(die_after_failure) {
  const Session session;
  if (has_argument("build")) {
    cl_program program = failed_build(session, "kernel void k() { misspelt; }");
    cl_kernel kernel = clCreateKernel(program, "k", nullptr);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &session.scratch);
    clGetProgramBuildInfo(program, session.device, 1, 0, nullptr, nullptr);
  }
  size_t size = 0;
  if (has_argument("query")) clGetDeviceInfo(session.device, 1, 0, nullptr, &size);  // at: query
  if (has_argument("look-up"))
    clGetExtensionFunctionAddressForPlatform(session.platform, "clNoSuchThing");  // at: look-up
  if (has_argument("null")) clRetainMemObject(nullptr);                           // at: null
  ask_about_device(session, number("calls", 0));
  end_abruptly();
}

// It finds no device of the type that it wants. With `fallback`, it then takes any.
SCENARIO(die_without_device) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  if (platform != nullptr)
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 1, &device, {});  // at: search
  if (has_argument("fallback")) ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, {}));
  end_abruptly();
}

// A fault in its own code. Another thread has made more calls, but earlier.
SCENARIO(die_in_host_code) {
  const Session session;
  std::thread([&] {
    for (int i = 0; i < 100; ++i) ok(clReleaseMemObject(session.buffer(4)));
  }).join();
  session.fill();
  if (!has_argument("unwaited")) ok(clFinish(session.queue));  // at: last call
  end_abruptly();
}

// For the fake driver, whose script says which of these calls aborts.
SCENARIO(die_in_call) {
  if (has_argument("at-exit")) {
    static const WithAdder cache;
    return;
  }
  const WithAdder session;
  cl_mem target = clCreateBuffer(session.context, 0, 2048, nullptr, nullptr);  // at: target
  clSetKernelArg(session.kernel, 2, sizeof(cl_mem), &target);
  clEnqueueCopyBuffer(session.queue, session.scratch, target, 0, 0, 4, 0, {}, {});  // at: copy
  ok(clFinish(session.queue));
  ok(clReleaseMemObject(target));
}

// For the fake driver. A sub-buffer keeps the released parent alive, so its use does no harm.
SCENARIO(die_after_misuse) {
  const Session session;
  cl_mem parent = session.buffer(1024);
  const cl_buffer_region region{0, 128};
  clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  ok(clReleaseMemObject(parent));
  clEnqueueFillBuffer(session.queue, parent, "", 1, 0, 4, 0, {}, {});
  for (int i = 0; i < number("later", 0); ++i) session.fill();
  ok(clFinish(session.queue));
  end_abruptly();
}

// For the fake driver. A callback that makes calls of its own runs inside the wait, and may fork.
SCENARIO(die_after_nested_callback) {
  const WithAdder session;
  cl_event done = nullptr;
  session.fill(nullptr, &done);
  const auto callback = [](cl_event event, cl_int, void*) {
    ok(clReleaseEvent(event));
    if (has_argument("in-callback")) end_abruptly();
    if (!has_argument("fork")) return;
    const pid_t child = ::fork();
    int status = 0;
    expect(child == 0 || (::waitpid(child, &status, 0) == child && status == 0), "a sound child");
  };
  ok(clSetEventCallback(done, CL_COMPLETE, callback, nullptr));
  session.add(session.scratch, session.scratch, has_argument("fork") ? 1 : 4096);
  const pid_t parent = ::getpid();
  ok(clFinish(session.queue));  // at: outer wait
  if (::getpid() != parent) ::_exit(0);
}

// More threads than have records each make a call and stay, before the last one dies.
SCENARIO(die_on_late_thread) {
  const Session session;
  std::promise<void> end;
  const std::shared_future<void> ended = end.get_future().share();
  std::vector<std::thread> threads;
  for (int i = 0; i < 700; ++i) {
    std::promise<void> called;
    const std::future<void> has_called = called.get_future();
    threads.emplace_back([&session, ended, called = std::move(called)]() mutable {
      ask_about_device(session, 1);
      called.set_value();
      ended.wait();
    });
    has_called.wait();
  }
  std::thread([&] {
    size_t size = 0;
    clGetDeviceInfo(session.device, 1, 0, nullptr, &size);  // at: late query
    end_abruptly();
  }).join();
}

SCENARIO(fail_builds_and_kernels) {
  const Session session;
  for (const char* source : {"kernel void k() { first_typo; }", "kernel void k() { second_typo; }"})
    ok(clReleaseProgram(failed_build(session, source)));
  cl_program program = session.program();
  expect(clCreateKernel(program, "vector_sub", nullptr) == nullptr, "no kernel");  // at: no kernel
  ok(clReleaseProgram(program));
}

// It polls `events` failed events in turn. It dies after some `passes`, unless it `gives-up` first.
SCENARIO(poll_failed_commands) {
  const Session session;
  std::vector<cl_event> events(number("events", 1));
  for (cl_event& event : events) {
    event = clCreateUserEvent(session.context, nullptr);  // at: polled
    ok(clSetUserEventStatus(event, CL_OUT_OF_RESOURCES));
  }
  for (int pass = 0; pass < number("passes", 100); ++pass) {
    constexpr cl_event_info question = CL_EVENT_COMMAND_EXECUTION_STATUS;
    cl_int status = 0;
    for (cl_event event : events)
      clGetEventInfo(event, question, sizeof status, &status, nullptr);  // at: poll
  }
  if (!has_argument("gives-up")) end_abruptly();
  for (cl_event event : events) ok(clReleaseEvent(event));
  ask_about_device(session, 3);
  end_abruptly();
}

// The callback waits for a command that cannot start, whatever the driver does about callbacks.
SCENARIO(wait_in_callback) {
  const Session session;
  const Gate first(session);
  const Gate never(session);
  cl_event done = nullptr;
  session.fill(first.event, &done);
  never.block(session.queue);
  ok(clSetEventCallback(done, CL_COMPLETE, wait_for_own_queue, session.queue));
  ok(clFlush(session.queue));
  std::cout << ::getpid() << std::endl;
  first.open();
  for (;;) ::pause();
}
