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
// have a value for each equal part of the run; `commands` counts those enqueued so far. Its amount
// is 0 if there is none.
//
// The rise must last for an eighth of the run, and for at least as long as what comes after it. It
// must be even, and commands must run in each of its quarters. So a pool that fills before the
// work, a cache that warms up and repeated batches have none. This is a heuristic: a pool that
// fills while commands run, and is then used for less time than it took to fill, does have one.
Rise rise_while_working(std::span<const std::uint64_t> figure,
                        std::span<const std::uint64_t> commands);

// The bytes that the process gained for each object of that type that it created, or 0 if its
// memory did not rise in step with them. It must have risen in each of the last three quarters of
// those creations. If several types are made together, each gets the whole rise.
std::uint64_t memory_for_each(const Snapshot& snapshot, ledger::ObjectType type);

}  // namespace clleak
