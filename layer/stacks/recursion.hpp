#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "layer/ledger/growing_table.hpp"

namespace clleak::layer {

// Keeps recursion from making a stack for every call.
//
// A return address that is twice on one stack is recursive, and only its first copy is kept. That
// is enough for a function or two. But ten that call each other can come in millions of orders. So
// of the stacks that differ only in their recursive frames, the first 64 are kept whole, and later
// ones become an outline.
class Recursion {
 public:
  // Keeps the first of each address, and learns which are recursive.
  std::span<void*> fold(std::span<void*> addresses);

  // The folded stack with only the innermost of its recursive frames. That one is there twice, so
  // that the report shows it as recursive. Empty if it would leave nothing out.
  [[nodiscard]] std::vector<void*> outline_of(std::span<void* const> addresses) const;

  // Counts a new stack that has an outline, and returns whether it is still to be kept whole.
  // `context` is a hash of whatever else identifies it.
  bool has_room_for(std::uint64_t context, std::span<void* const> addresses);

 private:
  [[nodiscard]] bool is_recursive(void* address) const;

  GrowingTable<void*, 10> recursive_;
  Mutex mutex_;
  std::unordered_map<std::uint64_t, unsigned> variants_;  // by a hash of the other frames
};

}  // namespace clleak::layer
