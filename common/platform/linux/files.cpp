#include "common/platform/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "common/platform/clock.hpp"
#include "common/platform/linux/signal_masks.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/sandbox.hpp"

namespace clleak {
namespace {

UniqueFd open_with_flags(const std::string& path, int flags, mode_t mode = 0) {
  return UniqueFd(::open(path.c_str(), flags | O_CLOEXEC, mode));
}

struct flock one_byte(short type, std::int64_t offset) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_start = offset;
  lock.l_len = 1;
  return lock;
}

}  // namespace

void UniqueFd::reset() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

UniqueFd open_file(const std::string& path, OpenFor purpose) {
  constexpr mode_t anyone_by_umask = 0666;
  constexpr int to_write = O_WRONLY | O_CREAT | O_NOCTTY;
  switch (purpose) {
    case OpenFor::reading: return open_with_flags(path, O_RDONLY | O_NONBLOCK);
    case OpenFor::streaming: return open_with_flags(path, O_RDONLY);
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

std::int64_t read_some(const UniqueFd& file, std::span<char> bytes) {
  for (;;) {
    const ssize_t got = ::read(file.get(), bytes.data(), bytes.size());
    if (got >= 0 || errno != EINTR) return got;
  }
}

// Not every system has byte locks, and a sandbox may kill for flock. So it takes both if it can.
bool lock_file(const UniqueFd& file) {
  const bool has_byte = lock_byte(file, 0);
  if (was_sandboxed()) return has_byte;
  while (::flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

bool is_locked(const UniqueFd& file) {
  if (!file) return false;
  return is_byte_locked(file, 0) ||
         (!is_sandboxed() && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK);
}

UniqueFd hold_folder(const std::string& path) {
  UniqueFd folder = open_file(path, OpenFor::reading);
  return lock_file(folder) ? std::move(folder) : UniqueFd();
}

std::optional<bool> is_folder_held(const std::string& path) {
  const UniqueFd folder = open_file(path, OpenFor::reading);
  return folder ? std::optional(is_locked(folder)) : std::nullopt;
}

bool lock_byte(const UniqueFd& file, std::int64_t offset) {
  struct flock lock = one_byte(F_RDLCK, offset);
  return ::fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

bool is_byte_locked(const UniqueFd& file, std::int64_t offset) {
  struct flock lock = one_byte(F_WRLCK, offset);
  return ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void take_turn_to_write(const UniqueFd& file, std::chrono::seconds patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  struct flock lock = one_byte(F_WRLCK, INT32_MAX);
  while (::fcntl(file.get(), F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES) &&
         std::chrono::steady_clock::now() < end)
    sleep_milliseconds(5);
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

bool is_readable(const std::string& path) {
  return ::faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0;
}

bool is_executable(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

std::optional<FileIdentity> identity_of(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) return {};
  return FileIdentity{status.st_dev, status.st_ino};
}

void touch_file(const std::string& path) {
  if (!is_sandboxed()) ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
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

bool rename_file(const std::string& from, const std::string& to) {
  return ::rename(from.c_str(), to.c_str()) == 0;
}

void replace_content(const std::string& path, std::string_view content) {
  const std::string target = std::filesystem::canonical(path);
  const auto mode = static_cast<mode_t>(std::filesystem::status(target).permissions());
  std::string fresh = target + ".XXXXXX";
  const UniqueFd file(::mkostemp(fresh.data(), O_CLOEXEC));
  if (file && write_all(file.get(), content) && ::fchmod(file.get(), mode) == 0 &&
      ::fsync(file.get()) == 0 && rename_file(fresh, target))
    return;
  const int error = errno;
  if (file) remove_file(fresh);
  throw_system_error("cannot write " + path, error);
}

void remove_file(const std::string& path) { ::unlink(path.c_str()); }

void remove_folder_if_empty(const std::string& path) { ::rmdir(path.c_str()); }

std::string temporary_folder() {
  const std::string chosen = environment_variable("TMPDIR");
  return chosen.empty() ? "/tmp" : chosen;
}

std::string with_slashes(std::string path) { return path; }

}  // namespace clleak
