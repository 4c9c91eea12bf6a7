// This process and others: identity, environment, start, fork and exit.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clleak {

int this_process();
// A number that no other process is likely to get, on any machine, even if it is forked from this
// one. Each call gives another.
std::uint64_t new_random_id();
unsigned this_user();
std::string host_name();
std::string this_executable();

// Nothing unless the word is a number.
std::optional<int> as_pid(const std::string& word);
std::vector<int> processes_of_this_user();
std::vector<int> children_of_this_process();
// Once a process's first thread has left, /proc shows its memory only under the others. This is the
// place of one, below /proc. `process` is a pid, or "self", for which it does not use malloc.
std::string live_thread_of(const std::string& process);
// A file of the process in /proc, even then.
std::string read_process_file(const std::string& process, const std::string& name);
// The arguments, each ended by a null. `process` is a pid, or "self".
std::string command_line_of(const std::string& process);
// What its descriptors lead to.
std::vector<std::string> open_files_of(int pid);

// Empty if the variable is not set.
std::string environment_variable(const char* name);
void set_environment_variable(const char* name, const std::string& value);
void unset_environment_variable(const char* name);
// A copy of the environment's "name=value" entries.
std::vector<std::string> environment_without(std::initializer_list<std::string_view> names);
// The null-ended array that exec takes. It points into `strings`.
std::vector<char*> exec_array(std::vector<std::string>& strings);

// As pthread_atfork.
void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());
// The calling thread runs it before it can be joined. It must be the same handler each time.
void call_at_end_of_thread(void (*handler)(void* unused));
// The handler gets the exit status. glibc runs one that is registered during the libraries'
// destructors after all of them.
void call_at_exit(void (*handler)(int status, void* unused));
// What exit() is about to do. Unlike fflush(NULL), it does not wait for a thread that reads stdin.
void flush_stdio_for_exit();

// From now on, a thread that crashes sleeps until the process ends.
void park_crashing_threads();
// From now on, a write to a closed pipe or past a size limit fails without ending the process.
void ignore_output_signals();
// Whether it stands for a fault or an abort, and not for someone's wish to end the process.
bool is_crash_signal(int signal);
// "SIGKILL", or "signal 40" for one that has no name.
std::string signal_name(int signal);

}  // namespace clleak
