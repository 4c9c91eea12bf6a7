// Signal handlers and forks that come while the layer is at work. For the fake driver.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <iostream>
#include <mutex>
#include <thread>

#include "session.hpp"

#include "common/ledger/layout.hpp"

namespace {

std::vector<std::pair<void*, std::size_t>> ledger_parts;
void (*in_handler)() = nullptr;

void protect_ledger(int protection) {
  for (const auto& [start, bytes] : ledger_parts) ::mprotect(start, bytes, protection);
}

// The layer's next write to its ledger under a lock raises a signal, and that runs `handler`. This
// stands for a Ctrl-C at the worst moment.
void interrupt_next_write(void (*handler)()) {
  std::ifstream maps("/proc/self/maps");
  char* first_part = nullptr;
  for (std::string line; std::getline(maps, line);) {
    if (!line.ends_with(".ledger")) continue;
    const std::size_t start = std::stoull(line, nullptr, 16);
    const std::size_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
    ledger_parts.emplace_back(std::bit_cast<void*>(start), end - start);
    if (line.find(" 00000000 ") != std::string::npos) first_part = std::bit_cast<char*>(start);
  }
  in_handler = handler;
  struct sigaction action {};
  action.sa_handler = [](int) {
    protect_ledger(PROT_READ | PROT_WRITE);
    in_handler();
  };
  ::sigaction(SIGSEGV, &action, nullptr);
  protect_ledger(PROT_READ);
  // The threads' own records take no lock.
  const auto threads = static_cast<std::size_t>(clleak::ledger::Table::threads);
  ::mprotect(first_part + clleak::ledger::chunk_offset(threads), clleak::ledger::chunk_bytes,
             PROT_READ | PROT_WRITE);
}

const Session* interrupted_session = nullptr;

void use_locked_object() { ok(clRetainMemObject(interrupted_session->scratch)); }

std::mutex programs_mutex;

}  // namespace

SCENARIO(exit_in_handler) {
  const bool in_finish = has_argument("finish");
  void (*handler)() = [] { std::exit(7); };
  if (has_argument("cleans-up")) {
    handler = [] {
      use_locked_object();
      std::exit(7);
    };
  }
  // As a driver's destructor may, it waits for a thread that needs the interrupted call's lock.
  if (has_argument("joins"))
    expect(std::atexit([] { std::thread(use_locked_object).join(); }) == 0, "an exit handler");
  const Session session;
  interrupted_session = &session;
  for (int round = 0; round < 2; ++round) {  // in the second, the stack is known
    session.fill();
    if (round == 1) interrupt_next_write(handler);
    ok(in_finish ? clFinish(session.queue) : clRetainMemObject(session.scratch));
  }
  expect(false, "to be interrupted");
}

// One thread calls OpenCL from a plug-in while another forks. Each child then loads a library.
SCENARIO(fork_beside_plugin) {
  const bool locks = has_argument("with-mutex");
  if (locks) {
    const auto unlock = [] { programs_mutex.unlock(); };
    ::pthread_atfork([] { programs_mutex.lock(); }, unlock, unlock);
  }
  const Session session;
  const auto use = reinterpret_cast<void (*)(cl_context)>(
      ::dlsym(::dlopen(arguments().at(0).c_str(), RTLD_NOW), "create_and_release"));
  std::atomic<int> calls = 0;
  const std::jthread caller([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++calls) {
      if (locks) std::this_thread::yield();  // a mutex is not fair
      const auto lock = locks ? std::unique_lock(programs_mutex) : std::unique_lock<std::mutex>();
      use(session.context);
    }
  });
  while (calls == 0) std::this_thread::yield();
  for (int round = 0; round < 150; ++round) {
    const pid_t child = ::fork();
    if (child == 0) {
      ::alarm(60);
      ::_exit(::dlopen(arguments().at(1).c_str(), RTLD_NOW) != nullptr ? 0 : 1);
    }
    int status = 0;
    expect(::waitpid(child, &status, 0) == child && status == 0, "the child to load a library");
  }
}
