#include "common/platform/datagrams.hpp"

#include <algorithm>
#include <vector>

#include "common/platform/windows/win32.hpp"

namespace clleak {
namespace {

std::wstring mailslot_called(const std::string& name) {
  return LR"(\\.\mailslot\)" + native_path(name);
}

}  // namespace

UniqueFd listen_for_datagrams(const std::string& name) {
  return owning(
      ::CreateMailslotW(mailslot_called(name).c_str(), 0, MAILSLOT_WAIT_FOREVER, nullptr));
}

bool receive_datagram(const UniqueFd& socket, std::span<std::byte> datagram) {
  DWORD size = MAILSLOT_NO_MESSAGE;
  if (!socket || ::GetMailslotInfo(handle_of(socket), nullptr, &size, nullptr, nullptr) == FALSE ||
      size == MAILSLOT_NO_MESSAGE)
    return false;
  // One of another size must be taken too, or it would hold up all that follow.
  std::vector<std::byte> bytes(size);
  if (::ReadFile(handle_of(socket), bytes.data(), size, &size, nullptr) == FALSE ||
      size != datagram.size())
    return false;
  std::ranges::copy(bytes, datagram.begin());
  return true;
}

Delivery send_datagram(const std::string& name, std::span<const std::byte> datagram) {
  const UniqueFd slot =
      owning(::CreateFileW(mailslot_called(name).c_str(), GENERIC_WRITE,
                           FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr));
  DWORD written = 0;
  return slot && ::WriteFile(handle_of(slot), datagram.data(), static_cast<DWORD>(datagram.size()),
                             &written, nullptr) != FALSE
             ? Delivery::sent
             : Delivery::failed;
}

}  // namespace clleak
