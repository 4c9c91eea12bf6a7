#include "tools/cli/report/output_file.hpp"

#include <sys/stat.h>

namespace clleak {
namespace {

constexpr mode_t anyone_by_umask = 0666;

bool is_same_file(const struct stat& file, int fd) {
  struct stat other {};
  return ::fstat(fd, &other) == 0 && file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

}  // namespace

std::string expand_file_pattern(std::string_view pattern, int pid) {
  std::string path;
  while (!pattern.empty()) {
    const std::string_view code = pattern.substr(0, 2);
    if (code == "%p") {
      path += std::to_string(pid);
    } else if (code == "%h") {
      path += host_name();
    } else {
      path += pattern.front();
    }
    pattern.remove_prefix(code == "%p" || code == "%h" || code == "%%" ? 2 : 1);
  }
  return path;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  const bool exists = ::stat(path_.c_str(), &status) == 0;
  is_stream_ = exists && !S_ISREG(status.st_mode);
  // Opening /dev/stdout afresh would write over what the program has printed to a file.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!exists || !is_same_file(status, stream)) continue;
    file_ = UniqueFd(::fcntl(stream, F_DUPFD_CLOEXEC, 0));
    is_stream_ = true;
  }
  if (!file_) file_ = open_file(path_, O_WRONLY | O_CREAT | O_NOCTTY, anyone_by_umask);
  if (!file_) fail();
  remove_if_unused_ = !exists;
}

OutputFile::~OutputFile() {
  if (remove_if_unused_) ::unlink(path_.c_str());
}

void OutputFile::clear() {
  remove_if_unused_ = false;
  if (is_stream_) return;
  // By name, since the program may have removed or replaced the file.
  UniqueFd reopened = open_file(path_, O_WRONLY | O_CREAT | O_TRUNC, anyone_by_umask);
  if (!reopened) fail();
  file_ = std::move(reopened);
}

void OutputFile::write(std::string_view content) {
  clear();
  if (!write_all(file_.get(), content)) fail();
}

bool OutputFile::collides_with(const OutputFile& other) const {
  struct stat status {};
  return !is_stream_ && ::fstat(file_.get(), &status) == 0 &&
         is_same_file(status, other.file_.get());
}

void OutputFile::fail() const {
  const int error = errno;
  throw_system_error("cannot write " + path_, error);
}

}  // namespace clleak
