#include "common/platform/linux/other_processes.hpp"

#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"

namespace clleak {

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

std::vector<Mapping> mappings_of(const std::string& process) {
  std::vector<Mapping> mappings;
  for (const std::string& line : split(read_process_file(process, "maps"), '\n')) {
    auto& [end, file] = mappings.emplace_back();
    std::from_chars(line.data() + line.find('-') + 1, line.data() + line.size(), end, 16);
    file = line.substr(std::min(line.find('/'), line.size()));
    constexpr std::string_view newline = "\\012";  // the one character that the kernel escapes here
    for (auto at = file.find(newline); at != std::string::npos; at = file.find(newline))
      file.replace(at, newline.size(), "\n");
  }
  return mappings;
}

}  // namespace clleak
