// Where ledgers live, and how the wrapper and the layers of one run find each other.
//
// Locks tell who is alive, whatever happens to pids. A process holds an exclusive flock on its
// ledger for as long as it maps it. The wrapper holds one on the run's folder until it has read the
// ledgers; a process that ends after that reports for itself.
#pragma once

#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>

#include "clleak/shared/posix.hpp"

namespace clleak {

inline constexpr const char* layers_variable = "OPENCL_LAYERS";

// Set by the wrapper: the run's folder, and a copy of OPENCL_LAYERS that ocl-icd does not cut.
inline constexpr const char* run_folder_variable = "CLLEAK_RUN_FOLDER";
inline constexpr const char* run_layers_variable = "CLLEAK_RUN_LAYERS";

inline constexpr const char* ledger_extension = ".ledger";

inline std::string user_folder_name() { return "clleak-" + std::to_string(::geteuid()); }

// The user's private folder for ledgers, made if it is missing. The path is absolute.
inline std::string make_user_folder() {
  std::string temporary = environment_variable("TMPDIR");
  if (temporary.empty()) temporary = "/tmp";
  const std::unique_ptr<char, void (*)(void*)> resolved(::realpath(temporary.c_str(), nullptr),
                                                        std::free);
  if (!resolved) throw_system_error(temporary);

  std::string folder = resolved.get() + ("/" + user_folder_name());
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_system_error(folder);
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0) throw_system_error(folder);
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw_system_error(folder + " is not a private folder of this user", EPERM);
  }
  return folder;
}

inline bool is_locked(const UniqueFd& file) {
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// A layer that has no ledger sends this to the wrapper, so that the run cannot pass for clean.
struct NoLedgerNotice {
  std::int32_t pid;
  std::int32_t error;
};

// An abstract socket, since the file system is what failed.
class NoticeAddress {
 public:
  explicit NoticeAddress(const std::string& run_folder) {
    const std::string name = "clleak/" + run_folder.substr(run_folder.rfind('/') + 1);
    address_.sun_family = AF_UNIX;
    const std::size_t length = name.copy(&address_.sun_path[1], sizeof address_.sun_path - 1);
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  sockaddr_un address_{};
  socklen_t size_ = 0;
};

inline UniqueFd notice_socket() {
  return UniqueFd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace clleak
