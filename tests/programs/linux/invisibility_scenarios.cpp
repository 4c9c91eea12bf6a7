// Each prints what it observes. The output must be the same with and without clleak.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <thread>

#include "session.hpp"

namespace {

// Walks new stacks, which is when the unwinder checks addresses.
// NOLINTNEXTLINE(misc-no-recursion)
void create_at_depth(const Session& session, int depth) {
  std::array<volatile char, 5000> page{};
  if (depth > page[0]) create_at_depth(session, depth - 1);
  ok(clReleaseMemObject(session.buffer(8)));
}

}  // namespace

SCENARIO(return_codes) {
  const Session session;
  const auto print = [](cl_int status) { std::cout << status << '\n'; };
  cl_int status = 1;
  std::cout << clCreateBuffer(session.context, 0, 0, nullptr, &status) << ' ' << status << '\n';
  std::cout << clCreateBuffer(nullptr, 0, 8, nullptr, nullptr) << '\n';
  print(clRetainMemObject(nullptr));
  print(clReleaseEvent(nullptr));
  print(clFinish(nullptr));
  print(clWaitForEvents(0, nullptr));
  print(clWaitForEvents(1, nullptr));
  print(clEnqueueMarker(session.queue, nullptr));
  print(clEnqueueBarrier(session.queue));
  print(clEnqueueMarkerWithWaitList(session.queue, 2, nullptr, nullptr));
  print(clCreateKernelsInProgram(nullptr, 0, nullptr, nullptr));

  // A failed call leaves the event alone.
  auto* const untouched = reinterpret_cast<cl_event>(&status);
  cl_event event = untouched;
  print(clEnqueueReadBuffer(session.queue, session.scratch, CL_TRUE, 1 << 20, 4, &status, 0,
                            nullptr, &event));
  std::cout << clEnqueueMapBuffer(session.queue, nullptr, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr,
                                  &event, &status)
            << ' ' << status << ' ' << (event == untouched) << '\n';

  cl_event user = clCreateUserEvent(session.context, nullptr);
  print(clSetEventCallback(user, CL_COMPLETE, nullptr, nullptr));
  print(clSetUserEventStatus(user, CL_RUNNING));
  // While the command waits, and is alone on its queue, the event's count cannot change under us.
  ok(clFinish(session.queue));
  session.fill(user, &event);
  cl_uint references = 0;
  ok(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, nullptr));
  std::cout << references << '\n';
  print(clSetUserEventStatus(user, CL_COMPLETE));
  print(clSetUserEventStatus(user, CL_COMPLETE));
  print(clFinish(session.queue));
  print(clReleaseEvent(event));
  print(clReleaseEvent(user));
}

SCENARIO(exceptions) {
  for (int round = 0; round < 3; ++round) {
    try {
      const Session session;
      throw std::runtime_error("round " + std::to_string(round));
    } catch (const std::runtime_error& error) {
      std::cout << "caught " << error.what() << '\n';
    }
  }
}

SCENARIO(descriptors) {
  const Session session;
  create_at_depth(session, 3);
  std::cout << "the next descriptor is " << ::dup(STDIN_FILENO) << '\n';

  // As a daemon does. Nothing may touch the files that get those numbers next.
  ::close_range(3, ~0U, 0);
  std::array<int, 16> files{};
  for (int& file : files) file = ::open(".", O_TMPFILE | O_RDWR, S_IRUSR | S_IWUSR);
  std::thread([&] { create_at_depth(session, 20); }).join();
  for (const int file : files) {
    struct stat status {};
    ::fstat(file, &status);
    std::cout << file << ": regular " << S_ISREG(status.st_mode) << ", " << status.st_size
              << " bytes\n";
  }
}

SCENARIO(no_sigchld) {
  const auto on_child = [](int) { ::_exit(3); };
  expect(std::signal(SIGCHLD, on_child) != SIG_ERR, "a handler");
  const Session session;
  std::printf("still in the buffer at exit");
}

// A thread that waits for input holds the lock on stdin. From glibc 2.38 on, exit itself waits for
// that lock, so such a program hangs with or without clleak.
SCENARIO(stdin_locked_at_exit) {
  const Session session;
  if (__GLIBC_PREREQ(2, 38) == 0) std::thread([] { ::flockfile(stdin); }).join();
  std::printf("still in the buffer at exit");
}
