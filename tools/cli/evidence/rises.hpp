// Rises that ledger::steady_rise misses, and memory that rises in step with some objects.
#pragma once

#include <cstdint>
#include <span>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

struct Rise {
  std::size_t first = 0;  // indexes of samples
  std::size_t last = 0;
  std::uint64_t amount = 0;
};

// A steady rise that may start late, follow a spike, or end well before the run does. Both series
// have a value for each equal part of the run; `commands` counts those enqueued so far.
// docs/findings.md gives the rule. Its amount is 0 if there is none.
Rise rise_while_working(std::span<const std::uint64_t> figure,
                        std::span<const std::uint64_t> commands);

// The bytes that the process gained for each object of that type that it created, or 0 if its
// memory did not rise in step with them.
std::uint64_t memory_for_each(const Snapshot& snapshot, ledger::ObjectType type);

}  // namespace clleak
