#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "common/platform/address_range.hpp"
#include "common/platform/own_memory.hpp"

namespace clleak::layer {

// A hash of at most 64 bytes of some host memory: all of it, or 32 from its start and 16 each from
// its middle and its end. The start matters most, since free() writes there.
struct HostSample {
  int error = 0;  // as read_own_memory gives it
  std::uint32_t hash = 0;

  static HostSample of(int own_pid, AddressRange range) {
    std::array<std::uint64_t, 8> words{};
    std::array<MemoryPiece, 3> pieces;
    std::size_t bytes = range.bytes();
    std::size_t count = 1;
    pieces[0] = memory_piece(range.start, bytes);
    if (bytes > sizeof words) {
      pieces = {memory_piece(range.start, 32), memory_piece(range.start + bytes / 2, 16),
                memory_piece(range.end - 16, 16)};
      bytes = sizeof words;
      count = pieces.size();
    }
    if (const int error = read_own_memory(own_pid, {pieces.data(), count},
                                          std::as_writable_bytes(std::span(words)).first(bytes)))
      return {error};
    // Without the rotation, a change to the top bit of two words would cancel out.
    std::uint64_t hash = 0;
#pragma GCC unroll 8
    for (const std::uint64_t word : words) hash = std::rotl((hash + word) * 0x9e3779b97f4a7c15, 29);
    return {0, static_cast<std::uint32_t>(hash)};
  }
};

}  // namespace clleak::layer
