// Small wrappers over system calls.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace clleak {

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void reset() {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a false alarm
    if (fd_ >= 0) ::close(std::exchange(fd_, -1));
  }

 private:
  int fd_ = -1;
};

inline UniqueFd open_file(const std::string& path, int flags, mode_t mode = 0) {
  return UniqueFd(::open(path.c_str(), flags | O_CLOEXEC, mode));
}

inline std::string error_text(int error) { return std::generic_category().message(error); }

[[noreturn]] inline void throw_system_error(const std::string& what, int error = errno) {
  throw std::system_error(error, std::generic_category(), what);
}

// Returns false with errno set.
inline bool write_all(int fd, std::string_view data) {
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

// As much of the file as could be read.
inline std::string read_file(const std::string& path) {
  const UniqueFd file = open_file(path, O_RDONLY);
  std::string content;
  std::array<char, 4096> block{};
  while (file) {
    const ssize_t got = ::read(file.get(), block.data(), block.size());
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    content.append(block.data(), static_cast<std::size_t>(got));
  }
  return content;
}

// A file that the user named. Throws std::system_error.
inline std::string read_input(const std::string& path) {
  if (::access(path.c_str(), R_OK) != 0) throw_system_error("cannot read " + path);
  if (open_file(path, O_RDONLY | O_DIRECTORY)) throw_system_error("cannot read " + path, EISDIR);
  return read_file(path);
}

inline std::string host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

// Empty if the variable is not set.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A copy of the environment's "name=value" entries.
inline std::vector<std::string> environment_without(std::initializer_list<std::string_view> names) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::find(names.begin(), names.end(), text.substr(0, text.find('='))) == names.end()) {
      entries.emplace_back(text);
    }
  }
  return entries;
}

// The null-ended array that exec takes. It points into `strings`.
inline std::vector<char*> exec_array(std::vector<std::string>& strings) {
  std::vector<char*> array;
  array.reserve(strings.size() + 1);
  for (std::string& string : strings) array.push_back(string.data());
  array.push_back(nullptr);
  return array;
}

}  // namespace clleak
