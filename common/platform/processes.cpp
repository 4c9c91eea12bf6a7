#include "common/platform/processes.hpp"

#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>

#include "common/platform/files.hpp"
#include "common/platform/threads.hpp"

// glibc's other name for clone. ThreadSanitizer intercepts the usual one and takes it for a fork.
extern "C" int unintercepted_clone(int (*)(void*), void*, int, void*, ...) __asm__("__clone");

namespace clleak {
namespace {

// Runs in the helper, whose signals are all blocked.
std::optional<int> spawn_and_wait(char* const* arguments, char* const* environment) {
  if (std::signal(SIGCHLD, SIG_DFL) == SIG_ERR) return {};  // if ignored, there is no status
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  int status = 0;
  if (::posix_spawn(&child, arguments[0], nullptr, &attributes, arguments, environment) != 0 ||
      ::waitpid(child, &status, 0) != child || !WIFEXITED(status)) {
    return {};
  }
  return WEXITSTATUS(status);
}

}  // namespace

int this_process() { return ::getpid(); }

unsigned this_user() { return ::geteuid(); }

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

std::string this_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::optional<int> as_pid(const std::string& word) {
  int pid = 0;
  const char* end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, pid);
  if (parsed.ec != std::errc() || parsed.ptr != end) return {};
  return pid;
}

std::vector<int> processes_of_this_user() {
  std::vector<int> pids;
  for (const std::string& entry : entries_of("/proc")) {
    const std::optional<int> pid = as_pid(entry.substr(entry.rfind('/') + 1));
    struct stat status {};
    if (pid && ::stat(entry.c_str(), &status) == 0 && status.st_uid == this_user())
      pids.push_back(*pid);
  }
  return pids;
}

std::string command_line_of(const std::string& process) {
  return read_file("/proc/" + process + "/cmdline");
}

std::vector<std::string> open_files_of(int pid) {
  std::vector<std::string> files = entries_of("/proc/" + std::to_string(pid) + "/fd");
  std::error_code ignored;
  for (std::string& file : files) file = std::filesystem::read_symlink(file, ignored);
  return files;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_environment_variable(const char* name, const std::string& value) {
  ::setenv(name, value.c_str(), 1);
}

void unset_environment_variable(const char* name) { ::unsetenv(name); }

std::vector<std::string> environment_without(std::initializer_list<std::string_view> names) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::find(names.begin(), names.end(), text.substr(0, text.find('='))) == names.end()) {
      entries.emplace_back(text);
    }
  }
  return entries;
}

std::vector<char*> exec_array(std::vector<std::string>& strings) {
  std::vector<char*> array;
  array.reserve(strings.size() + 1);
  for (std::string& string : strings) array.push_back(string.data());
  array.push_back(nullptr);
  return array;
}

void run_in_helper_process(std::function<void()> work) {
  const NoCancellation no_cancellation;
  const NoSignals no_signals;  // the program's handlers must not run in the helper
  std::vector<std::byte> stack(std::size_t{256} << 10);

  const auto start = [](void* function) {
    (*static_cast<decltype(work)*>(function))();
    return 0;
  };
  // To name no exit signal is what hides the helper. Emulators and sandboxes may refuse that.
  for (const int exit_signal : {0, SIGCHLD}) {
    const pid_t helper = unintercepted_clone(start, stack.data() + stack.size(),
                                             CLONE_VM | CLONE_VFORK | exit_signal, &work);
    if (helper < 0) continue;
    ::waitpid(helper, nullptr, __WALL);
    return;
  }
}

std::optional<int> run_unnoticed(std::vector<std::string> command,
                                 std::vector<std::string> environment, const std::string& folder) {
  const std::vector<char*> arguments = exec_array(command);
  const std::vector<char*> variables = exec_array(environment);
  // Any number can be the command's status, so the result travels through memory. It is a shared
  // mapping because qemu gives the helper only a copy of the rest.
  using Status = std::optional<int>;
  void* shared =
      ::mmap(nullptr, sizeof(Status), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return {};  // NOLINT(performance-no-int-to-ptr)
  Status& from_helper = *std::construct_at(static_cast<Status*>(shared));
  run_in_helper_process([&] {
    // If that folder is gone, the current one is the best that is left for relative paths.
    [[maybe_unused]] const int changed = ::chdir(folder.c_str());
    from_helper = spawn_and_wait(arguments.data(), variables.data());
  });
  const Status status = from_helper;
  ::munmap(shared, sizeof(Status));
  return status;
}

void call_in_forked_children(void (*handler)()) { ::pthread_atfork(nullptr, nullptr, handler); }

void call_at_exit(void (*handler)(int, void*)) { ::on_exit(handler, nullptr); }

void flush_stdio_for_exit() { ::fcloseall(); }

void park_crashing_threads() {
  struct sigaction park {};
  park.sa_handler = [](int) {
    for (;;) ::pause();
  };
  for (const int crash : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    ::sigaction(crash, &park, nullptr);
  }
}

void ignore_output_signals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
}

std::string signal_name(int signal) {
  // sigabbrev_np would need glibc 2.32. These are the numbers of x86-64 and of Arm, from 1 up.
  constexpr std::array names = {"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(SIGSYS == names.size() && SIGBUS == 7);
  if (signal < 1 || signal > SIGSYS) return "signal " + std::to_string(signal);
  return std::string("SIG") + names.at(static_cast<std::size_t>(signal) - 1);
}

}  // namespace clleak
