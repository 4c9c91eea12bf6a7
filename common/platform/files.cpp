#include "common/platform/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "common/platform/threads.hpp"

namespace clleak {
namespace {

bool is_open_as(const struct stat& file, int fd) {
  struct stat other {};
  return ::fstat(fd, &other) == 0 && file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

UniqueFd open_with_flags(const std::string& path, int flags, mode_t mode = 0) {
  return UniqueFd(::open(path.c_str(), flags | O_CLOEXEC, mode));
}

}  // namespace

std::string error_text(int error) { return std::generic_category().message(error); }

void throw_system_error(const std::string& what, int error) {
  throw std::system_error(error, std::generic_category(), what);
}

void UniqueFd::reset() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

UniqueFd open_file(const std::string& path, OpenFor purpose) {
  constexpr mode_t anyone_by_umask = 0666;
  constexpr int to_write = O_WRONLY | O_CREAT | O_NOCTTY;
  switch (purpose) {
    case OpenFor::reading: return open_with_flags(path, O_RDONLY | O_NONBLOCK);
    case OpenFor::updating: return open_with_flags(path, O_RDWR);
    case OpenFor::creating:
      return open_with_flags(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    case OpenFor::writing: return open_with_flags(path, to_write, anyone_by_umask);
    case OpenFor::overwriting: return open_with_flags(path, to_write | O_TRUNC, anyone_by_umask);
  }
  return {};
}

bool write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = ::write(fd, data.data(), data.size());
    if (written >= 0) {
      data.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // the program may have left a shared descriptor non-blocking
      pollfd writable{fd, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void write_without_signals(int fd, std::string_view data) {
  const NoCancellation no_cancellation;
  const NoSignals no_signals;
  if (write_all(fd, data)) return;
  // The signal is now pending. Take it before it is unblocked.
  sigset_t raised;
  ::sigemptyset(&raised);
  if (errno == EPIPE) ::sigaddset(&raised, SIGPIPE);
  if (errno == EFBIG) ::sigaddset(&raised, SIGXFSZ);
  const timespec no_wait{};
  ::sigtimedwait(&raised, nullptr, &no_wait);
}

std::int64_t read_at(const UniqueFd& file, std::uint64_t offset, std::span<std::byte> bytes) {
  return ::pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
}

std::string read_file(const std::string& path) {
  const UniqueFd file = open_with_flags(path, O_RDONLY);
  std::string content;
  std::array<char, 4096> block;  // not zeroed, since the layer reads a file for each sample
  while (file) {
    const ssize_t got = ::read(file.get(), block.data(), block.size());
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    content.append(block.data(), static_cast<std::size_t>(got));
  }
  return content;
}

std::string read_input(const std::string& path) {
  if (!is_readable(path)) throw_system_error("cannot read " + path);
  if (open_with_flags(path, O_RDONLY | O_DIRECTORY))
    throw_system_error("cannot read " + path, EISDIR);
  return read_file(path);
}

bool lock_file(const UniqueFd& file) {
  while (::flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

bool is_locked(const UniqueFd& file) {
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

std::optional<FileStatus> file_status(const std::string& path) {
  using namespace std::chrono;
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return {};
  const auto modified = seconds(status.st_mtim.tv_sec) + nanoseconds(status.st_mtim.tv_nsec);
  return FileStatus{S_ISLNK(status.st_mode), static_cast<std::uint64_t>(status.st_size),
                    system_clock::time_point(modified)};
}

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_readable(const std::string& path) { return ::access(path.c_str(), R_OK) == 0; }

bool is_executable(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

bool is_same_file(const UniqueFd& one, const UniqueFd& other) {
  struct stat status {};
  return ::fstat(one.get(), &status) == 0 && is_open_as(status, other.get());
}

void touch_file(const std::string& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

std::vector<std::string> entries_of(const std::string& folder) {
  std::vector<std::string> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

void make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_system_error(path);
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) throw_system_error(path);
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw_system_error(path + " is not a private folder of this user", EPERM);
  }
}

std::string make_unique_folder(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throw_system_error(prefix.substr(0, prefix.rfind('/')));
  return path;
}

void remove_file(const std::string& path) { ::unlink(path.c_str()); }

void remove_folder_if_empty(const std::string& path) { ::rmdir(path.c_str()); }

std::string working_folder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

UniqueFd standard_stream_at(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  for (const int stream : {standard_error, standard_output}) {
    if (is_open_as(status, stream)) return UniqueFd(::fcntl(stream, F_DUPFD_CLOEXEC, 0));
  }
  return {};
}

void fill_closed_standard_streams() {
  for (const int stream : {standard_input, standard_output, standard_error}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

}  // namespace clleak
