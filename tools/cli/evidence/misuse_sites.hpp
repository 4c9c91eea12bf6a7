// Bad calls, grouped by the call site and the type of object.
#pragma once

#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

std::vector<Finding> find_misuse(const Audit& whole, ledger::Misuse misuse, Kind kind,
                                 Severity severity = Severity::error);

}  // namespace clleak
