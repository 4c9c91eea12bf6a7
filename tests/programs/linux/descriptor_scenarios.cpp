// Programs that close their standard streams, or lose the means to open a file. For the fake
// driver.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "session.hpp"

namespace {

void make_the_ledger_grow(const Session& session) {
  std::vector<cl_mem> buffers(number("buffers", 3000));
  for (cl_mem& buffer : buffers) buffer = session.buffer(8);
  for (cl_mem buffer : buffers) ok(clReleaseMemObject(buffer));
  // Enough for the hoard to be a small part of the run, and so no growth.
  for (std::size_t i = 0; i < std::min<std::size_t>(3 * buffers.size(), 9000); ++i)
    ok(clReleaseMemObject(session.buffer(8)));
}

int open_data_file(int flags = 0) { return ::open("data", O_WRONLY | O_CREAT | flags, 0600); }

void close_stderr_and_open_data_file(int flags = 0) {
  ::close(STDERR_FILENO);
  expect(open_data_file(flags) == STDERR_FILENO, "the file to get stderr's number");
}

}  // namespace

// One thread keeps writing to a closed descriptor, from before the layer starts.
SCENARIO(write_to_closed_stdout) {
  ::close(STDOUT_FILENO);
  std::atomic<bool> has_started = false;
  const std::jthread writer([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); has_started = true)
      expect(::write(STDOUT_FILENO, "progress", 8) < 0, "the write to reach no file");
  });
  while (!has_started) std::this_thread::yield();
  make_the_ledger_grow(Session());
}

SCENARIO(lose_access) {
  const Session session;
  if (has_argument("drop-root")) expect(::setuid(65534) == 0, "to drop root");
  if (has_argument("remove-ledger")) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(".")) {
      if (entry.path().extension() == ".ledger") std::filesystem::remove(entry);
    }
  }
  if (has_argument("no-descriptors")) {
    const rlimit limit{64, 64};
    ::setrlimit(RLIMIT_NOFILE, &limit);
    while (::dup(STDIN_FILENO) >= 0) continue;
  }
  make_the_ledger_grow(session);
  if (has_argument("leak")) expect(session.buffer(48) != nullptr, "a buffer");  // at: leak
}

// Descriptor 2 becomes the file "data". A bad call then makes the layer speak before the report.
SCENARIO(replace_stderr) {
  if (has_argument("stream-before")) {
    ::close(STDERR_FILENO);
    expect(std::fopen("data", "w") != nullptr, "a stream");
  }
  if (has_argument("python-before")) close_stderr_and_open_data_file(O_CLOEXEC);
  const int real_stderr = has_argument("captured") ? ::dup(STDERR_FILENO) : -1;
  if (real_stderr >= 0) ::dup2(open_data_file(), STDERR_FILENO);
  const bool closes_early = has_argument("closed-before");
  if (closes_early) ::close(STDERR_FILENO);
  const Session session;
  if (closes_early || has_argument("closed-after")) close_stderr_and_open_data_file();
  if (real_stderr >= 0) ::dup2(real_stderr, STDERR_FILENO);
  if (has_argument("dup2")) ::dup2(open_data_file(), STDERR_FILENO);
  if (has_argument("freopen")) expect(std::freopen("data", "w", stderr) != nullptr, "a stream");
  cl_mem buffer = session.buffer(8);
  ok(clReleaseMemObject(buffer));
  clReleaseMemObject(buffer);
}
