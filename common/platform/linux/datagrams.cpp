#include "common/platform/datagrams.hpp"

#include <sys/socket.h>
#include <sys/un.h>

namespace clleak {
namespace {

class AbstractAddress {
 public:
  explicit AbstractAddress(const std::string& name) {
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

UniqueFd datagram_socket() {
  return UniqueFd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

UniqueFd listen_for_datagrams(const std::string& name) {
  UniqueFd socket = datagram_socket();
  const AbstractAddress address(name);
  if (socket && ::bind(socket.get(), address.get(), address.size()) != 0) socket.reset();
  return socket;
}

bool receive_datagram(const UniqueFd& socket, std::span<std::byte> datagram) {
  return ::recv(socket.get(), datagram.data(), datagram.size(), 0) == std::ssize(datagram);
}

Delivery send_datagram(const std::string& name, std::span<const std::byte> datagram) {
  const UniqueFd socket = datagram_socket();
  if (!socket) return Delivery::no_descriptor;
  const AbstractAddress to(name);
  if (::sendto(socket.get(), datagram.data(), datagram.size(), 0, to.get(), to.size()) >= 0)
    return Delivery::sent;
  return errno == EAGAIN ? Delivery::receiver_is_full : Delivery::failed;
}

}  // namespace clleak
