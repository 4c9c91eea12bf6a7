// What /proc tells of a process. `process` is a pid, or "self".
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clleak {

std::vector<int> processes_of_this_user();
std::vector<int> children_of_this_process();
// Once a process's first thread has left, /proc shows its memory only under the others. This is the
// place of one, below /proc. For "self" it does not use malloc.
std::string live_thread_of(const std::string& process);
// A file of the process in /proc, even then.
std::string read_process_file(const std::string& process, const std::string& name);
// What its descriptors lead to.
std::vector<std::string> open_files_of(int pid);

struct Mapping {
  std::uintptr_t end = 0;
  std::string file;  // the kernel's absolute path; empty for anonymous memory
};

// Lowest address first.
std::vector<Mapping> mappings_of(const std::string& process);

// The null-ended array that exec takes. It points into `strings`.
std::vector<char*> exec_array(std::vector<std::string>& strings);

}  // namespace clleak
