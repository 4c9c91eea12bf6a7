// Matches a run's findings with those of an earlier one. docs/accepting.md gives the rule.
#pragma once

#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// Moves the call paths that the baseline has, and that have not grown, from `findings` to `known`.
// Says of what is left how it has changed.
void take_known(std::vector<Finding>& findings, const Report& baseline, int num_callers,
                std::vector<Finding>& known);

// What the baseline has and the report lacks in any form: as a finding, known or absorbed.
std::vector<Finding> fixed_since(const Report& baseline, const Report& report);

}  // namespace clleak
