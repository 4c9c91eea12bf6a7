// Calls that the driver refused.
#pragma once

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// Both kinds of failure, and the leaks that a failure leaves, must agree on its site.
Audit past_wrappers_of_failures(const Audit& audit);

// The path of the call, with the error's name.
Related path_of(const Audit& by_failure, Role role, std::size_t process,
                const ledger::FailureRecord& failure);

Part part_of(const Audit& by_failure, std::size_t process, const ledger::FailureRecord& failure);

// Whether the process went on to create or enqueue after the last time that the call failed.
bool was_survived(const Snapshot& snapshot, const ledger::FailureRecord& failure);

// Of the failures for lack of memory that have what was live: the first that the process did not
// survive, or else the last. Null if there is none.
const ledger::FailureRecord* leading_failure(const Snapshot& snapshot);

}  // namespace clleak
