// Which call paths held a process's objects at one moment: at its peak, or when it ran out.
#pragma once

#include <span>
#include <vector>

#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/model/process.hpp"

namespace clleak {

struct HeldByStack {
  ledger::Index stack = 0;  // 0 for the sum of those of one type that are too small to list
  ObjectTotal objects;
};

// The largest first.
std::vector<HeldByStack> holders_in(const Snapshot& snapshot,
                                    std::span<const ledger::Holding> holdings);

// A path that has less than a hundredth of what the holders have of its type counts as free, so a
// function that it shares with the large ones is a wrapper. But a line stays whole if dividing it
// among its callers would put a smaller line ahead of it.
Audit past_wrappers_of_holders(const Audit& audit, std::size_t process,
                               const std::vector<HeldByStack>& holders);

// The same for the peak and the history, which must agree on the sites.
Audit past_wrappers_of_memory(const Audit& audit, std::size_t process);
std::vector<ObjectsFrom> paths_at_peak(const Audit& by_memory, std::size_t process);

}  // namespace clleak
