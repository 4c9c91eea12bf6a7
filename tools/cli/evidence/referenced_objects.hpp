// The objects that a process still referenced when it ended.
#pragma once

#include <initializer_list>
#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// For the processes that ended in one of those ways. After a normal exit, they have their suspects.
std::vector<Part> referenced_objects(const Audit& audit, std::initializer_list<Ending> endings);

// An enqueue that asks for no event does not show who should release one, so it is not enough to
// have nothing left.
inline bool has_released_all(const ledger::StackRecord& stack) {
  return stack.created.count > 0 && stack.live().count == 0;
}

}  // namespace clleak
