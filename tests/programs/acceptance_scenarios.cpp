// Faults that come in a milder and a worse form, for tests of what may accept which.
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <string>

#include "session.hpp"

namespace {

// Nothing waits for the fill. With a pending gate it is also certain not to have run.
void fill_and_free(const Session& session, bool gate_is_pending) {
  void* memory = clSVMAlloc(session.context, CL_MEM_READ_WRITE, 4096, 0);
  const Gate gate(session);
  if (!gate_is_pending) gate.open();
  ok(clEnqueueSVMMemFill(session.queue, memory, "", 1, 64, 1, &gate.event, nullptr));
  clSVMFree(session.context, memory);  // at: early free
  if (gate_is_pending) gate.open();
  ok(clFinish(session.queue));
}

void free_behind_gate(const Session& session) { fill_and_free(session, true); }
void free_with_no_wait(const Session& session) { fill_and_free(session, false); }

void launch_once(const Session& session, cl_kernel kernel) {
  const size_t items = 1;
  ok(clEnqueueNDRangeKernel(session.queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr,
                            nullptr));
  ok(clFinish(session.queue));
}

// Each line is a call path of its own.
void as_test_cases(const std::function<void(int)>& test) {
  test(0);
  test(1);
  test(2);
  test(3);
  test(4);
  test(5);
  test(6);
  test(7);
  test(8);
  test(9);
  test(10);
  test(11);
}

template <int N>
void load_table(const Session& session) {
  expect(session.buffer(N) != nullptr, "a buffer");
}

struct Suite : Session {
  Suite() {
    std::string source = "kernel void work() {}";
    for (char letter = 'a'; letter <= 'l'; ++letter)
      source += std::string("kernel void ") + letter + "() {}";
    built = program(source.c_str());
    kernel = clCreateKernel(built, "work", nullptr);
  }
  ~Suite() {
    ok(clReleaseKernel(kernel));
    ok(clReleaseProgram(built));
  }

  void leak_a_buffer() const {
    fill(clCreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, nullptr));  // at: each test
  }
  void work() const {
    for (int i = 0; i < 3; ++i) launch_once(*this, kernel);
  }

  cl_program built = nullptr;
  cl_kernel kernel = nullptr;
};

}  // namespace

SCENARIO(free_unwaited) {
  const Session session;
  fill_and_free(session, has_argument("proven"));
}

SCENARIO(free_unwaited_and_gated) {
  const Session session;
  free_behind_gate(session);
  free_with_no_wait(session);
}

SCENARIO(die_behind_gate) {
  const Session session;
  cl_event gate = clCreateUserEvent(session.context, nullptr);
  session.fill(gate);
  if (has_argument("released")) ok(clReleaseEvent(gate));
  ::_exit(0);
}

SCENARIO(backlog_of_fills) {
  const Session session;
  const bool has_temporaries = has_argument("temporaries");
  const Gate gate(session);
  gate.block(session.queue);
  for (int i = 0; i < 12'000; ++i) {
    cl_mem target = has_temporaries ? session.buffer(1024) : session.scratch;
    session.fill(target);
    if (has_temporaries) ok(clReleaseMemObject(target));
  }
  gate.open();
  ok(clFinish(session.queue));
}

// Bit N of the number says whether test N leaks.
SCENARIO(leak_in_tests) {
  const Suite suite;
  const auto leaking = static_cast<unsigned>(number("which", 0xfff));
  as_test_cases([&](int test) {
    if ((leaking >> static_cast<unsigned>(test) & 1U) != 0) suite.leak_a_buffer();
    suite.work();
  });
}

// The fills of its set-up outnumber its launches.
SCENARIO(set_up_through_one_function) {
  const Suite suite;
  as_test_cases([&](int /*unused*/) { suite.leak_a_buffer(); });
  suite.work();
}

SCENARIO(kernel_for_each_test) {
  const Suite suite;
  const bool is_same = has_argument("same");
  as_test_cases([&](int test) {
    const std::string name(1, static_cast<char>(is_same ? 'a' : 'a' + test));
    launch_once(suite, clCreateKernel(suite.built, name.c_str(), nullptr));
  });
}

SCENARIO(functions_that_share_their_lines) {
  const Session session;
  for (const auto load : {load_table<1>, load_table<2>, load_table<3>}) load(session);
}

// It runs each argument as a command. It starts OpenCL at the one that is "opencl".
SCENARIO(run_commands) {
  for (const std::string& command : arguments()) {
    if (command == "opencl") {
      const Session session;
    } else {
      expect(std::system(command.c_str()) != -1, "the command to start");
    }
  }
}
