#pragma once

#include <string>
#include <utility>

#include "clleak/shared/run_protocol.hpp"

namespace clleak::layer {

// The layer's side of the run protocol.
class WrapperLink {
 public:
  [[nodiscard]] bool exists() const { return !run_folder_.empty(); }
  [[nodiscard]] const std::string& run_folder() const { return run_folder_; }

  [[nodiscard]] bool will_report() const {
    return exists() && is_locked(open_file(run_folder_, O_RDONLY));
  }

  // These return whether the wrapper will hear of it.
  bool tell_of_no_ledger(int error) const { return send({::getpid(), error}); }
  bool tell_of_alerts() const { return send({::getpid(), 0}); }

 private:
  bool send(const Notice& notice) const {
    if (!exists()) return false;
    const NoticeAddress address(run_folder_);
    const UniqueFd socket = notice_socket();
    // The wrapper empties the socket as it goes, so a full one is worth a short wait.
    constexpr int tries = 100;
    for (int attempt = 0; attempt < tries; ++attempt) {
      if (::sendto(socket.get(), &notice, sizeof notice, 0, address.get(), address.size()) >= 0) {
        return true;
      }
      if (errno != EAGAIN) return false;
      if (notice.ledger_error == 0) return true;  // any notice makes it look for alerts
      ::poll(nullptr, 0, 10);
    }
    return false;
  }

  std::string run_folder_ = environment_variable(run_folder_variable);
};

}  // namespace clleak::layer
