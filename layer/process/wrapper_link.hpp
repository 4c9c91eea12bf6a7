#pragma once

#include <span>
#include <string>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/sockets.hpp"

namespace clleak::layer {

// The layer's side of the run protocol.
class WrapperLink {
 public:
  [[nodiscard]] bool exists() const { return !run_folder_.empty(); }
  [[nodiscard]] const std::string& run_folder() const { return run_folder_; }

  [[nodiscard]] bool will_report() const {
    return exists() && is_locked(open_file(run_folder_, OpenFor::reading));
  }

  // These return whether the wrapper will hear of it.
  bool tell_of_no_ledger(int error) const { return send({this_process(), error}); }
  bool tell_of_warnings() const { return send({this_process(), 0}); }

 private:
  bool send(const Notice& notice) const {
    if (!exists()) return false;

    // The wrapper empties the socket as it goes, so a full one is worth a short wait.
    constexpr int tries = 100;
    for (int attempt = 0; attempt < tries; ++attempt) {
      const Delivery delivery =
          send_datagram(notice_socket_name(run_folder_), std::as_bytes(std::span(&notice, 1)));
      if (delivery != Delivery::receiver_is_full) return delivery == Delivery::sent;
      if (notice.ledger_error == 0) return true;  // any notice makes it look for warnings
      sleep_milliseconds(10);
    }
    return false;
  }

  std::string run_folder_ = environment_variable(run_folder_variable);
};

}  // namespace clleak::layer
