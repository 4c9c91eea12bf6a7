// Calls that were given a dead, null or mistyped handle.
#pragma once

#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

std::vector<Part> bad_calls(const Audit& audit, ledger::Misuse kind);

}  // namespace clleak
