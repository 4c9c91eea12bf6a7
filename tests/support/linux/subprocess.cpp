#include "tests/support/subprocess.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/platform/linux/other_processes.hpp"

namespace test {
namespace {

using clleak::UniqueFd;

std::pair<UniqueFd, UniqueFd> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) clleak::throw_system_error("pipe");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

}  // namespace

Subprocess::Subprocess(Words command, const Environment& environment, const std::string& folder,
                       const std::string& terminal)
    : err_(::memfd_create("stderr", MFD_CLOEXEC)) {
  auto [childs_in, in] = make_pipe();
  auto [out, childs_out] = make_pipe();
  ::fcntl(err_.get(), F_SETFL, O_APPEND);  // several processes may write at once
  pid_ = ::fork();
  if (pid_ < 0) clleak::throw_system_error("fork");
  if (pid_ > 0) {
    in_ = std::move(in);
    out_ = std::move(out);
    return;
  }

  // A group of its own, in the same state however the tests were started.
  if (terminal.empty()) {
    ::setpgid(0, 0);
  } else {
    ::setsid();
    ::open(terminal.c_str(), O_RDWR);
  }
  for (int signal = 1; signal < NSIG; ++signal) static_cast<void>(std::signal(signal, SIG_DFL));
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::dup2(childs_in.get(), STDIN_FILENO);
  ::dup2(childs_out.get(), STDOUT_FILENO);
  ::dup2(err_.get(), STDERR_FILENO);
  for (const auto& [name, value] : environment) ::setenv(name.c_str(), value.c_str(), 1);
  if (::chdir(folder.c_str()) == 0)
    ::execvp(command[0].c_str(), clleak::exec_array(command).data());
  clleak::write_all(STDERR_FILENO, "the test could not run " + command[0] + "\n");
  ::_exit(99);
}

Subprocess::~Subprocess() {
  if (status_ >= 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Subprocess::write(const std::string& text) const { clleak::write_all(in_.get(), text); }

std::string Subprocess::read_line() const {
  std::string line;
  for (char letter = 0; ::read(out_.get(), &letter, 1) == 1 && letter != '\n';) line += letter;
  return line;
}

int Subprocess::wait() {
  int status = 0;
  if (status_ < 0 && ::waitpid(pid_, &status, 0) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return status_;
}

Result Subprocess::finish() {
  in_.reset();
  Result result;
  std::array<char, 4096> block{};
  for (ssize_t got = 0; (got = ::read(out_.get(), block.data(), block.size())) > 0;) {
    result.out.append(block.data(), static_cast<std::size_t>(got));
  }
  result.status = wait();
  result.err = clleak::read_file("/proc/self/fd/" + std::to_string(err_.get()));
  return result;
}

}  // namespace test
