// Datagrams between processes. They need no file: Linux has abstract Unix sockets for them, and
// Windows has mailslots.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "common/platform/files.hpp"

namespace clleak {

// On failure the result is empty and errno is set.
UniqueFd listen_for_datagrams(const std::string& name);
// Returns false if no datagram of that size is waiting.
bool receive_datagram(const UniqueFd& socket, std::span<std::byte> datagram);

enum class Delivery { sent, receiver_is_full, no_descriptor, failed };
Delivery send_datagram(const std::string& name, std::span<const std::byte> datagram);

}  // namespace clleak
