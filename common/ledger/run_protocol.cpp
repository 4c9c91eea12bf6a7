#include "common/ledger/run_protocol.hpp"

#include <span>
#include <this_system/traits.hpp>

#include "common/platform/clock.hpp"
#include "common/platform/datagrams.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/sandbox.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

// The folder's name ends in random letters, so these tell runs apart.
std::int64_t first_byte_for(const std::string& run_folder) {
  std::int64_t number = 0;
  constexpr std::size_t letters = 7;
  for (const char letter : run_folder.substr(std::max(run_folder.size(), letters) - letters))
    number = number * 256 + static_cast<unsigned char>(letter);
  return number * 2;
}

}  // namespace

std::string notice_socket_name(const std::string& run_folder) {
  return "clleak/" + last_part_of(run_folder);
}

Doorbell::Doorbell(const std::string& layer, const std::string& run_folder)
    : layer_(open_file(layer, OpenFor::reading)), listening_byte_(first_byte_for(run_folder)) {}

void Doorbell::listen() const { lock_byte(layer_, listening_byte_); }

bool Doorbell::has_rung() {
  if (layer_ && is_byte_locked(layer_, listening_byte_ + 1)) {
    has_rung_ = true;
    layer_.reset();  // once is enough, and this lets the process go on
  }
  return has_rung_;
}

void Doorbell::ring() const {
  if (!lock_byte(layer_, listening_byte_ + 1)) return;
  constexpr int tries = 1000;  // the launcher may have been stopped
  for (int attempt = 0; attempt < tries && is_byte_locked(layer_, listening_byte_); ++attempt)
    sleep_milliseconds(10);
}

LauncherLink::LauncherLink()
    : run_folder_(environment_variable(run_folder_variable)),
      socket_name_(notice_socket_name(run_folder_)),
      layer_(environment_variable(layer_variables.front().whole_copy)) {
  layer_ = layer_.substr(
      0, layer_.find(this_system::list_separator));  // the launcher lists its own first
}

bool LauncherLink::is_waiting() const {
  if (!exists()) return false;
  const std::optional<bool> is_held = is_folder_held(run_folder_);
  // A process that has dropped root cannot open it, but can still see that the socket is there.
  return is_held ? *is_held : tell_of_warnings();
}

void LauncherLink::tell_of_new_file(const std::string& path) const {
  Notice notice{Notice::Topic::new_file, this_process()};
  last_part_of(path).copy(notice.file.data(), notice.file.size() - 1);
  send(notice);
}

void LauncherLink::tell_of_miss(Notice::Topic topic, int pid, std::string_view name) const {
  Notice notice{topic, pid};
  name.copy(notice.file.data(), notice.file.size() - 1);
  if (exists()) send(notice);
}

bool LauncherLink::tell_of_no_ledger(int error) const {
  if (!exists()) return false;
  if (send({Notice::Topic::no_ledger, this_process(), error})) return true;
  Doorbell(layer_, run_folder_).ring();
  return false;
}

bool LauncherLink::tell_of_warnings() const {
  return exists() && send({Notice::Topic::warnings, this_process()});
}

bool LauncherLink::send(const Notice& notice) const {
  if (is_sandboxed()) return false;  // the launcher also looks for ledgers by itself
  Delivery delivery = Delivery::failed;
  const auto try_once = [&] {
    delivery = send_datagram(socket_name_, std::as_bytes(std::span(&notice, 1)));
  };
  // The launcher empties the socket as it goes, so a full one is worth a short wait.
  constexpr int tries = 100;
  for (int attempt = 0; attempt < tries; ++attempt) {
    try_once();
    if (delivery == Delivery::no_descriptor) run_with_own_descriptors(try_once);
    if (delivery != Delivery::receiver_is_full) return delivery == Delivery::sent;
    if (notice.topic == Notice::Topic::warnings) return true;  // any notice makes it look for those
    sleep_milliseconds(10);
  }
  return false;
}

}  // namespace clleak
