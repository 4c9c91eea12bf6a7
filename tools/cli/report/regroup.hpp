// Changes to a finding that need only the finding itself.
#pragma once

#include <vector>

#include "tools/cli/report/report.hpp"

namespace clleak {

// Findings with the same key have one cause.
std::string cause_key(const Finding& finding);

// Shortens the stacks, joins the related ones that are then alike, and puts the commonest first.
void tidy(Finding& finding, int num_callers);

// Gives it other totals, in its summary too.
void resize(Finding& finding, std::uint64_t count, std::uint64_t bytes);

// Joins those that have one cause, and orders them by site.
std::vector<Finding> joined(std::vector<Finding> findings, int num_callers);

}  // namespace clleak
