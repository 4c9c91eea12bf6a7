#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "common/platform/address_range.hpp"
#include "common/platform/own_memory.hpp"

namespace clleak::layer {

// A hash of at most 96 bytes of some host memory: all of it, or 32 each from its start, its middle
// and its end. The start matters most, since free() writes there.
struct HostSample {
  int error = 0;  // as read_own_memory gives it
  std::uint32_t hash = 0;

  static HostSample of(int own_pid, AddressRange range) {
    constexpr std::size_t piece = 32;
    std::array<std::uint64_t, 3 * piece / sizeof(std::uint64_t)> words;
    auto bytes = std::as_writable_bytes(std::span(words).subspan(0));
    std::array pieces = {memory_piece(range.start, piece),
                         memory_piece(range.start + (range.bytes() - piece) / 2, piece),
                         memory_piece(range.end - piece, piece)};
    std::size_t count = pieces.size();
    if (range.bytes() < bytes.size()) {
      words = {};
      bytes = bytes.first(range.bytes());
      pieces[0] = memory_piece(range.start, range.bytes());
      count = 1;
    }
    if (const int error = read_own_memory(own_pid, std::span(pieces).first(count), bytes))
      return {error};
    // Without the rotation, a change to the top bit of two words would cancel out.
    std::uint64_t hash = 0;
#pragma GCC unroll 12
    for (const std::uint64_t word : words) hash = std::rotl((hash + word) * 0x9e3779b97f4a7c15, 29);
    return {0, static_cast<std::uint32_t>(hash ^ hash >> 32U)};
  }
};

}  // namespace clleak::layer
