// Reads memory of this process that may be gone. The kernel does the reading, so it cannot fault,
// even if another thread unmaps the memory meanwhile.
#pragma once

#include <sys/uio.h>

#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>

namespace clleak {

using MemoryPiece = iovec;

inline MemoryPiece memory_piece(std::uintptr_t address, std::size_t bytes) {
  return {std::bit_cast<void*>(address), bytes};
}

// Fills `out` from the pieces, whose sizes must add up to its own. Returns 0, EFAULT if some byte
// cannot be read, or another errno value if the system does not allow the call.
inline int read_own_memory(int own_pid, std::span<const MemoryPiece> pieces,
                           std::span<std::byte> out) {
  const iovec room{out.data(), out.size()};
  const auto got = ::process_vm_readv(own_pid, &room, 1, pieces.data(), pieces.size(), 0);
  if (static_cast<std::size_t>(got) == out.size()) [[likely]]
    return 0;
  return got >= 0 ? EFAULT : errno;
}

}  // namespace clleak
