#pragma once

#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// One report for all their processes, with one finding for each cause. It needs at least one. Their
// order decides only that of the processes, the gaps and the rules.
Report merged(std::vector<Report> reports);

// As it would have been with no baseline.
Report without_baseline(Report report);

// Adds its hits to those of the same rule, if that is listed already.
void add_rule_uses(std::vector<RuleUse>& uses, const std::vector<RuleUse>& more);

}  // namespace clleak
