#include "common/platform/standard_streams.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/platform/linux/last_moments.hpp"

// glibc's list of open streams, which it exports and does not declare.
extern "C" {
extern FILE* first_stream __asm__("_IO_list_all");
void lock_streams() __asm__("_IO_list_lock");
void unlock_streams() __asm__("_IO_list_unlock");
}

namespace clleak {
namespace {

// A copy of stderr gets the lowest free number, so it is almost always among these.
constexpr int descriptors_searched = 64;

bool closes_on_exec(int fd) { return ::fcntl(fd, F_GETFD) == FD_CLOEXEC; }

bool was_opened_by_program(int fd) {
  // An inherited descriptor lacks that flag, unless the program sets it on all three, as Node does.
  if (closes_on_exec(fd) && !(closes_on_exec(standard_input) && closes_on_exec(standard_output)))
    return true;
  bool has_other_stream = false;
  lock_streams();
  for (FILE* stream = first_stream; stream != nullptr; stream = stream->_chain)
    has_other_stream = has_other_stream || (stream != stderr && stream->_fileno == fd);
  unlock_streams();
  return has_other_stream;
}

// The stream starts unbuffered, and freopen changes that.
bool stderr_was_reopened() {
  constexpr unsigned unbuffered = 2;
  return stderr->_fileno == standard_error &&
         (static_cast<unsigned>(stderr->_flags) & unbuffered) == 0;
}

}  // namespace

UniqueFd standard_stream_at(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  for (const int stream : {standard_error, standard_output}) {
    if (identity_of(stream) == FileIdentity(status.st_dev, status.st_ino))
      return UniqueFd(::fcntl(stream, F_DUPFD_CLOEXEC, 0));
  }
  return {};
}

void fill_closed_standard_streams() {
  for (const int stream : {standard_input, standard_output, standard_error}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/", O_PATH | O_CLOEXEC);
  }
}

void replace_standard_input() {
  ::close(standard_input);
  ::memfd_create("input", 0);  // it gets the lowest number
}

void close_standard_error() { ::close(standard_error); }

StandardErrorWatch::StandardErrorWatch() {
  if (!identity_of(standard_error) || was_opened_by_program(standard_error)) return;
  for (int fd = 0; fd < descriptors_searched; ++fd) {
    if (const std::optional<FileIdentity> file = identity_of(fd)) open_then_.push_back(*file);
  }
}

bool StandardErrorWatch::is_still_stderr() const {
  const std::optional<FileIdentity> now = identity_of(standard_error);
  if (!now || open_then_.empty()) return false;
  if (std::ranges::count(open_then_, *now) > 0 || stderr_was_reopened()) return true;
  for (int fd = 0; fd < descriptors_searched; ++fd) {
    if (fd != standard_error && identity_of(fd) == now) return true;  // the work of dup2
  }
  return false;
}

}  // namespace clleak
