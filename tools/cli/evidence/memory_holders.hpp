// Which call paths held a process's objects at one moment: at its peak, or when it ran out.
#pragma once

#include <functional>
#include <vector>

#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/model/process.hpp"

namespace clleak {

using AmountOfStack = std::function<ledger::Amount(const ledger::StackRecord&)>;

struct HeldByStack {
  ledger::Index stack = 0;  // 0 for the sum of those of one type that are too small to list
  ObjectTotal objects;
};

// The largest first.
std::vector<HeldByStack> holders_in(const Snapshot& snapshot, const AmountOfStack& amount_of);

// A path that has less than a hundredth of what `amount_of` gives for all of its type counts as
// free, so a function that it shares with the large ones is a wrapper.
Audit past_wrappers_of_holders(const Audit& audit, std::size_t process,
                               const AmountOfStack& amount_of);

// The same for the peak and the history, which must agree on the sites.
Audit past_wrappers_of_memory(const Audit& audit, std::size_t process);
std::vector<ObjectsFrom> paths_at_peak(const Audit& by_memory, std::size_t process);

}  // namespace clleak
