// The ways in which a process starts others, and what it gets from them.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "session.hpp"

namespace {

void wait_for(pid_t child) {
  int status = 0;
  expect(::waitpid(child, &status, 0) == child && WIFEXITED(status), "the child to exit");
}

void become(std::vector<std::string> words) {
  std::vector<char*> array;
  array.reserve(words.size() + 1);
  for (std::string& word : words) array.push_back(word.data());
  array.push_back(nullptr);
  ::execv(array[0], array.data());
  expect(false, "the exec to work");
}

}  // namespace

// The child runs every exit hook while the parent's objects are alive in its copy of memory.
SCENARIO(forked_child) {
  const Session session;
  const bool leaks = has_argument("leak");
  const pid_t child = ::fork();
  if (child == 0) {
    cl_mem own = leaks ? session.buffer(48) : nullptr;
    ok(clRetainContext(session.context));
    std::exit(own != nullptr || !leaks ? 0 : 3);
  }
  wait_for(child);
}

SCENARIO(spawn) {
  const Session session;
  const std::vector<std::string>& command = arguments();
  const pid_t child = ::fork();
  if (child == 0) become(command);
  wait_for(child);
}

SCENARIO(exec) {
  const Session session;
  become(arguments());
}

// The parent ends as soon as its child has started OpenCL.
SCENARIO(leave_a_daemon) {
  std::array<int, 2> started{};
  expect(::pipe(started.data()) == 0, "a pipe");
  char nothing = 0;
  if (::fork() != 0) {
    expect(::read(started[0], &nothing, 1) == 1, "the daemon to start");
    return;
  }
  const Session session;
  expect(session.buffer(16) != nullptr && ::write(started[1], &nothing, 1) == 1, "a buffer");
  meet_test("ready");
}

// Prints the number of each signal that it gets, until SIGTERM.
SCENARIO(print_signals) {
  sigset_t wanted;
  ::sigemptyset(&wanted);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGTERM, SIGWINCH})
    ::sigaddset(&wanted, signal);
  ::sigprocmask(SIG_BLOCK, &wanted, nullptr);
  const Session session;
  std::cout << "ready" << std::endl;
  for (int signal = 0; signal != SIGTERM && ::sigwait(&wanted, &signal) == 0;)
    std::cout << signal << std::endl;
}
