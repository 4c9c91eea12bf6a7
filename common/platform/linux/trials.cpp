#include "common/platform/linux/trials.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "common/platform/files.hpp"
#include "common/platform/linux/other_processes.hpp"

namespace clleak {

TrialResult try_in_child(std::vector<std::string> environment, unsigned seconds_allowed,
                         const std::function<void(int)>& work) {
  const UniqueFd output(::memfd_create("output", MFD_CLOEXEC));
  const auto original_sigchld = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = output ? ::fork() : -1;
  if (child < 0) throw_system_error("cannot start a process");
  if (child == 0) {
    std::vector<char*> variables = exec_array(environment);
    environ = variables.data();
    ::alarm(seconds_allowed);
    work(output.get());
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  static_cast<void>(std::signal(SIGCHLD, original_sigchld));  // the program will inherit it

  TrialResult result{read_file("/proc/self/fd/" + std::to_string(output.get())), {}};
  if (WIFSIGNALED(status)) {
    result.timed_out = WTERMSIG(status) == SIGALRM;
    result.failure = "died: " + std::string(::strsignal(WTERMSIG(status)));
  } else if (WEXITSTATUS(status) != 0) {
    result.failure = "exited with status " + std::to_string(WEXITSTATUS(status));
  }
  return result;
}

std::string output_of(std::vector<std::string> command, std::vector<std::string> environment) {
  constexpr unsigned seconds_allowed = 30;
  const std::vector<char*> arguments = exec_array(command);
  const auto run = [&](int output) {
    ::dup2(output, STDOUT_FILENO);
    ::dup2(open_file("/dev/null", OpenFor::updating).get(), STDERR_FILENO);
    ::execv(arguments[0], arguments.data());
  };
  return try_in_child(std::move(environment), seconds_allowed, run).output;
}

}  // namespace clleak
