// Matches a run's findings with those of an earlier one. docs/accepting.md gives the rule.
#pragma once

#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// Both compare the first `most_frames` of each path.

// Marks as known the parts that are no worse than in the baseline. The others get their change.
void mark_known(const std::vector<Part*>& parts, std::vector<Part> baseline, int most_frames);

// The findings of the baseline that are not among the parts in any size.
std::vector<Part> fixed_parts(const std::vector<Part*>& parts, std::vector<Part> baseline,
                              int most_frames);

}  // namespace clleak
