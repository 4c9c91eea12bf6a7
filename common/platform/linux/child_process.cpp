#include "common/platform/linux/forked_child.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "common/platform/linux/signal_masks.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/signals.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

constexpr int milliseconds_between_rounds = 200;

bool asks_to_end(int signal) { return std::ranges::count(requests_to_stop, signal) > 0; }

bool is_stop_signal(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

sigset_t all_signals() {
  sigset_t all;
  ::sigfillset(&all);
  return all;
}

// Otherwise a pipe that the program closes would stay open at the other end.
void let_go_of_stdin_and_stdout() {
  const UniqueFd nothing = open_file("/dev/null", OpenFor::updating);
  ::dup2(nothing.get(), STDIN_FILENO);
  ::dup2(nothing.get(), STDOUT_FILENO);
}

}  // namespace

std::string find_program(const std::string& command) {
  std::vector<std::string> paths = {command};
  if (command.find('/') == std::string::npos) {
    paths = split(environment_variable("PATH"), ':');
    for (std::string& path : paths) path = std::filesystem::path(path) / command;
  }
  for (const std::string& path : paths) {
    std::error_code ignored;
    // $ORIGIN is the folder of the file itself, not of a link to it.
    if (std::filesystem::is_regular_file(path, ignored) && is_executable(path))
      return std::filesystem::canonical(path, ignored);
  }
  return {};
}

ForkedChild::ForkedChild(std::vector<std::string> command, std::vector<std::string> environment) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("socketpair");
  channel_ = UniqueFd(ends[0]);
  const UniqueFd childs_end(ends[1]);
  const sigset_t all = all_signals();
  signals_ = UniqueFd(::signalfd(-1, &all, SFD_CLOEXEC));
  if (!signals_) throw_system_error("signalfd");
  const std::vector<char*> arguments = exec_array(command);
  const std::vector<char*> variables = exec_array(environment);

  // While SIGCHLD is ignored, there is no status to wait for.
  const auto original_sigchld = std::signal(SIGCHLD, SIG_DFL);
  // An orphan then becomes the launcher's child, so that none can outlive the run unnoticed.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t launcher = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw_system_error("cannot start a process");
  if (pid_ > 0) return;

  // SIGKILL is the one signal that the launcher cannot pass on itself.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  static_cast<void>(std::signal(SIGCHLD, original_sigchld));
  char go = 0;
  if (::getppid() == launcher && ::read(childs_end.get(), &go, 1) == 1) {
    ::execvpe(arguments[0], arguments.data(), variables.data());
    const int error = errno;
    ::send(childs_end.get(), &error, sizeof error, MSG_NOSIGNAL);
  }
  ::_exit(EXIT_FAILURE);
}

ForkedChild::~ForkedChild() {
  if (reaped_) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

int ForkedChild::start() {
  const sigset_t all = all_signals();
  ::sigprocmask(SIG_BLOCK, &all, &original_mask_);
  ::send(channel_.get(), "", 1, MSG_NOSIGNAL);
  // A successful exec closes the other end with nothing sent.
  int error = 0;
  return ::read(channel_.get(), &error, sizeof error) == sizeof error ? error : 0;
}

void ForkedChild::wait_for_news(int input, const std::function<void()>& serve,
                                int milliseconds) const {
  std::array<pollfd, 2> sources = {{{signals_.get(), POLLIN, 0}, {input, POLLIN, 0}}};
  ::poll(sources.data(), sources.size(), milliseconds);
  serve();
}

std::optional<siginfo_t> ForkedChild::take_signal() {
  const sigset_t all = all_signals();
  siginfo_t signal{};
  const timespec no_wait{};
  if (::sigtimedwait(&all, &signal, &no_wait) < 0) return {};
  was_interrupted_ = was_interrupted_ || signal.si_signo == SIGINT;
  return signal;
}

std::optional<int> ForkedChild::take_status() const {
  for (int status = 0;;) {
    const pid_t changed = ::waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
    if (changed <= 0) return {};
    if (changed == pid_) return status;
  }
}

ChildExit ForkedChild::wait(int input, const std::function<void()>& serve) {
  let_go_of_stdin_and_stdout();
  bool asked_to_stop = false;
  bool program_stopped = false;
  for (;;) {
    wait_for_news(input, serve, milliseconds_between_rounds);
    while (const std::optional<siginfo_t> signal = take_signal()) {
      if (signal->si_signo != SIGCHLD) pass_on(*signal);
      if (is_stop_signal(signal->si_signo)) asked_to_stop = true;
      if (signal->si_signo == SIGCONT) asked_to_stop = false;
    }

    int status = 0;
    while (const std::optional<int> change = take_status()) {
      status = *change;
      program_stopped = WIFSTOPPED(status);
      reaped_ = WIFEXITED(status) || WIFSIGNALED(status);
    }
    if (reaped_) {
      while (take_signal()) continue;  // these were meant for the program
      return WIFSIGNALED(status)
                 ? ChildExit{status_after_signal(WTERMSIG(status)), WTERMSIG(status)}
                 : ChildExit{WEXITSTATUS(status), {}};
    }
    // The shell sees only the launcher, which must therefore stop when the job does.
    if (asked_to_stop && program_stopped) {
      asked_to_stop = false;
      ::kill(::getpid(), SIGSTOP);
    }
  }
}

std::vector<int> ForkedChild::wait_for_descendants(int input, const std::function<void()>& serve,
                                                   std::chrono::milliseconds longest) {
  using std::chrono::steady_clock;
  const steady_clock::time_point deadline = steady_clock::now() + longest;
  for (bool asked_to_end = false;;) {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) continue;
    std::vector<int> left = children_of_this_process();
    std::erase_if(left, [&](int pid) { return std::ranges::count(earlier_children_, pid) > 0; });
    const auto time_left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
    if (left.empty() || asked_to_end || time_left <= 0) return left;
    wait_for_news(input, serve, std::min(static_cast<int>(time_left), milliseconds_between_rounds));
    while (const std::optional<siginfo_t> signal = take_signal())
      asked_to_end = asked_to_end || asks_to_end(signal->si_signo);
  }
}

void ForkedChild::allow_interruption(std::string message) const {
  allow_interruption_unless(original_mask_, std::move(message));
}

void ForkedChild::pass_on(const siginfo_t& signal) const {
  // The terminal signals the whole process group, so the program has had it already. Only its
  // hang-up goes to the session's leader alone.
  const bool hang_up = signal.si_signo == SIGHUP && ::getsid(0) == ::getpid();
  const bool from_terminal =
      signal.si_code == SI_KERNEL && !hang_up &&
      (is_stop_signal(signal.si_signo) || signal.si_signo == SIGINT || signal.si_signo == SIGQUIT ||
       signal.si_signo == SIGHUP || signal.si_signo == SIGWINCH || signal.si_signo == SIGCONT);
  // The launcher's own SIGPIPE, from a warning that nobody reads, is not the program's either.
  const bool from_within =
      signal.si_code <= SI_USER && (signal.si_pid == pid_ || signal.si_pid == ::getpid());
  if (from_terminal || from_within) return;
  if (signal.si_code == SI_QUEUE) {
    ::sigqueue(pid_, signal.si_signo, signal.si_value);
  } else {
    ::kill(pid_, signal.si_signo);
  }
}

}  // namespace clleak
