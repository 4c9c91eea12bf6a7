#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "tools/cli/model/stack.hpp"

namespace clleak {

// Some of the memory from one call path, and the enqueue at another line that used it last. If a
// pool has handed the memory on, that is who has it now.
struct LastUse {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Stack stack;

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 misreads <=>
  std::strong_ordering operator<=>(const LastUse&) const = default;
};

// Keeps one entry for each call path, with the largest first.
void add_last_uses(std::vector<LastUse>& uses, const std::vector<LastUse>& more);

}  // namespace clleak
