#include "common/platform/processes.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "common/platform/clock.hpp"
#include "common/platform/files.hpp"
#include "common/platform/modules.hpp"
#include "common/text/strings.hpp"

namespace clleak {

int this_process() { return ::getpid(); }

// A sandbox may forbid getrandom, so this starts from the 16 random bytes that the kernel gives
// each program. Their halves are glibc's stack canary and pointer guard; XOR betrays neither.
std::uint64_t new_random_id() {
  std::array<std::uint64_t, 2> secret{};
  if (const auto* bytes = std::bit_cast<const void*>(::getauxval(AT_RANDOM)))
    std::memcpy(secret.data(), bytes, sizeof secret);
  std::uint64_t id = secret[0] ^ secret[1];
  for (const std::int64_t part : {monotonic_nanoseconds(), std::int64_t{this_process()}})
    id = std::rotl((id + static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15, 29);
  return id;
}

unsigned this_user() { return ::geteuid(); }

// A sandbox may kill for uname.
std::string host_name() { return std::string(trimmed(read_file("/proc/sys/kernel/hostname"))); }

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
    const std::optional<int> pid = as_pid(last_part_of(entry));
    struct stat status {};
    if (pid && ::stat(entry.c_str(), &status) == 0 && status.st_uid == this_user())
      pids.push_back(*pid);
  }
  return pids;
}

std::vector<int> children_of_this_process() {
  std::vector<int> children;
  siginfo_t unused{};
  if (::waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
  // It is not this_process() if /proc belongs to another pid namespace.
  std::error_code ignored;
  const std::string own_pid = std::filesystem::read_symlink("/proc/self", ignored);
  for (const std::string& entry : entries_of("/proc")) {
    const std::optional<int> pid = as_pid(last_part_of(entry));
    if (pid && read_file(entry + "/status").find("\nPPid:\t" + own_pid + "\n") != std::string::npos)
      children.push_back(*pid);
  }
  return children;
}

std::string live_thread_of(const std::string& process) {
  if (process == "self") return "thread-self";
  for (const std::string& thread : entries_of("/proc/" + process + "/task")) {
    if (last_part_of(thread) != process) return process + "/task/" + last_part_of(thread);
  }
  return process;
}

// Valgrind and qemu show the program's own files only under its usual name, so that comes first.
std::string read_process_file(const std::string& process, const std::string& name) {
  std::string content = read_file("/proc/" + process + "/" + name);
  return !content.empty() ? content : read_file("/proc/" + live_thread_of(process) + "/" + name);
}

std::string command_line_of(const std::string& process) {
  return read_process_file(process, "cmdline");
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
    if (std::find(names.begin(), names.end(), text.substr(0, text.find('='))) == names.end())
      entries.emplace_back(text);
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

void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  ::pthread_atfork(before, in_parent, in_child);
  using Register = int(void (*)(), void (*)(), void (*)(), void* module);
  if (void* other = in_programs_c_library("__register_atfork"))
    reinterpret_cast<Register*>(other)(before, in_parent, in_child, nullptr);
}

// The destructor of a thread_local would do, but to register one takes the dynamic linker's lock.
void call_at_end_of_thread(void (*handler)(void*)) {
  static pthread_key_t key = 0;
  static const bool has_key =
      programs_version_of(::pthread_key_create, "pthread_key_create")(&key, handler) == 0;
  if (has_key) programs_version_of(::pthread_setspecific, "pthread_setspecific")(key, &key);
}

void call_at_exit(void (*handler)(int, void*)) {
  programs_version_of(::on_exit, "on_exit")(handler, nullptr);
}

void flush_stdio_for_exit() { programs_version_of(::fcloseall, "fcloseall")(); }

constexpr std::array crash_signals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

bool is_crash_signal(int signal) { return std::ranges::count(crash_signals, signal) != 0; }

void park_crashing_threads() {
  struct sigaction park {};
  park.sa_handler = [](int) {
    for (;;) ::pause();
  };
  for (const int crash : crash_signals) ::sigaction(crash, &park, nullptr);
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
