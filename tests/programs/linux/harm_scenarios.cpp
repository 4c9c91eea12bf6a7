// Programs with unusual habits, which must run under clleak just as they do without it.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>
#include <utility>

#include "clleak/scope.hpp"
#include "session.hpp"

namespace {

// The filter takes `action` on each of those calls.
void lock_in(unsigned action, const std::vector<unsigned>& calls) {
  std::vector<sock_filter> rules = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned call : calls) {
    rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, action));
  }
  rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
  expect(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
         "a filter");
}

void send_and_maybe_change(const Session& session, char* source) {
  ok(clEnqueueWriteBuffer(session.queue, session.scratch, CL_FALSE, 0, 64,  // at: send
                          source, 0, nullptr, nullptr));
  if (!fixed()) ++source[8];
  ok(clFinish(session.queue));
}

std::uint64_t resident_kibibytes() {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<std::uint64_t>(::getpagesize()) / 1024;
}

template <int index>
void CL_CALLBACK add_index(cl_event /*event*/, cl_int /*status*/, void* sum) {
  *static_cast<int*>(sum) += index;
}

}  // namespace

// It makes enough objects for the ledger to grow.
SCENARIO(sandboxed) {
  std::vector<unsigned> calls = {SYS_process_vm_readv};
  if (has_argument("strict")) {
    calls.insert(calls.end(),
                 {SYS_clone, SYS_wait4, SYS_pipe2, SYS_mincore, SYS_socket, SYS_flock,
                  SYS_fallocate, SYS_truncate, SYS_uname, SYS_nanosleep, SYS_utimensat});
  }
  unsigned action = SECCOMP_RET_KILL_PROCESS;
  if (has_argument("trap")) action = SECCOMP_RET_TRAP;
  if (has_argument("errno")) action = SECCOMP_RET_ERRNO | EPERM;
  if (!has_argument("late")) lock_in(action, calls);
  const Session session;
  if (has_argument("late")) lock_in(action, calls);
  std::vector<cl_mem> buffers(5000);
  for (cl_mem& buffer : buffers) clleak_ignore(buffer = session.buffer(1));
  for (cl_mem buffer : buffers) ok(clReleaseMemObject(buffer));
  send_and_maybe_change(session, std::vector<char>(64).data());
}

SCENARIO(main_thread_leaves) {
  std::thread([main = ::pthread_self()] {
    ::pthread_join(main, nullptr);
    {
      const Session session;
      send_and_maybe_change(session, std::vector<char>(64).data());
      meet_test(std::to_string(::getpid()));
    }
    std::exit(0);
  }).detach();
  ::pthread_exit(nullptr);
}

// The CPU can read memory that is only writable, but the kernel will not pin it. So it is with a
// device's memory.
SCENARIO(write_from_unusual_memory) {
  const Session session;
  auto* const source =
      static_cast<char*>(::mmap(nullptr, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  source[0] = 1;
  if (const rlimit none{0, 1024}; has_argument("no-descriptors")) ::setrlimit(RLIMIT_NOFILE, &none);
  send_and_maybe_change(session, source);
}

// Prints how many releases had not destroyed their buffer when they returned.
SCENARIO(count_late_destructions) {
  const Session session;
  const auto references = [&] {
    cl_uint count = 0;
    ok(clGetContextInfo(session.context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count,
                        nullptr));
    return count;
  };
  int late = 0;
  for (int i = 0; i < 200; ++i) {
    const cl_uint before = references();
    ok(clReleaseMemObject(session.buffer(64)));
    late += references() != before ? 1 : 0;
  }
  std::cout << late;
}

// Prints by how many KiB its memory rose, after a warm-up.
SCENARIO(callbacks_that_never_come) {
  const Session session;
  std::uint64_t before = 0;
  for (int i = 0; i < 80'000; ++i) {
    if (i == 20'000) before = resident_kibibytes();
    cl_event event = nullptr;
    if (has_argument("command")) {
      session.fill(nullptr, &event);
    } else {
      event = clCreateUserEvent(session.context, nullptr);
    }
    ok(clSetEventCallback(event, has_argument("running") ? CL_RUNNING : CL_COMPLETE, add_index<0>,
                          &before));
    if (!has_argument("command")) ok(clSetUserEventStatus(event, CL_COMPLETE));
    ok(clReleaseEvent(event));
    ok(clFinish(session.queue));
  }
  std::cout << std::max(resident_kibibytes(), before) - before;
}

SCENARIO(many_different_callbacks) {
  const Session session;
  cl_event done = nullptr;
  session.fill(nullptr, &done);
  ok(clFinish(session.queue));
  int sum = 0;
  [&]<int... indexes>(std::integer_sequence<int, indexes...>) {
    (ok(clSetEventCallback(done, CL_COMPLETE, add_index<indexes>, &sum)), ...);
  }
  (std::make_integer_sequence<int, 100>());
  ok(clReleaseEvent(done));
  std::cout << sum;
}
