// Which objects were left behind because a call failed, and the clean-up after it never ran.
#pragma once

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// Adds the failed call to the part, if its objects are such. docs/findings.md gives the rule.
void add_failed_call(const Audit& by_failure, Part& part);

}  // namespace clleak
