// Whether the live objects of some stacks grew, by the history of their counts or of their bytes.
#pragma once

#include <array>
#include <vector>

#include "common/ledger/growth_rule.hpp"
#include "tools/cli/evidence/creation_sites.hpp"

namespace clleak {

// Tests that need no symbols: whether the stack has a history, and whether its process ever had
// enough objects of each type.
bool has_history(const Snapshot& snapshot, ledger::Index stack);
std::array<bool, ledger::object_type_count> types_worth_a_look(const Snapshot& snapshot);

// Whether it shares in any growth: in the run's second half, it gained more than two objects.
bool rises(const Snapshot& snapshot, const Creator& creator);

// A part for each stack, which must have a history. Empty if the site grew so much in no process.
// Each part counts what was alive at the top of the rise. For a stack that had clearly more at
// another time, that figure comes from a sample, and can be a few objects off.
std::vector<Part> growing_parts(const Audit& audit, const CreationSite& site,
                                const ledger::GrowthThreshold& threshold);

// Whether the stacks reach the usual threshold together, in some process, with commands running.
bool grow_while_working(const Audit& audit, const CreationSite& stacks);

// Whether the stack has only a few objects at a time, but makes them ever larger.
bool makes_ever_larger(const Snapshot& snapshot, const Creator& creator);

}  // namespace clleak
