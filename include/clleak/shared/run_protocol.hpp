// How the wrapper and the layers of one run find each other.
//
// Locks tell who is alive, whatever happens to pids. A process holds an exclusive flock on its
// ledger for as long as it maps it. The wrapper holds one on the run's folder until it has read the
// ledgers; a process that ends after that reports for itself.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "clleak/shared/ledger_folder.hpp"
#include "clleak/shared/posix.hpp"

namespace clleak {

inline constexpr const char* layers_variable = "OPENCL_LAYERS";

// Set by the wrapper: the run's folder, and a copy of OPENCL_LAYERS that ocl-icd does not cut.
inline constexpr const char* run_folder_variable = "CLLEAK_RUN_FOLDER";
inline constexpr const char* run_layers_variable = "CLLEAK_RUN_LAYERS";

// What a layer sends to the wrapper.
struct Notice {
  std::int32_t pid;
  std::int32_t ledger_error;  // why it has no ledger; 0 says that its ledger has new alerts
};

// The end of a live warning.
inline std::string report_hint(int pid) { return "; see: clleak report " + std::to_string(pid); }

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
