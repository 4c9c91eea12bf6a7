// The last stage of every report, and the way back from it.
#pragma once

#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// One finding for each cause. They are ordered by severity, then by kind, and then by bytes, count
// and site.
std::vector<Finding> findings_from(std::vector<Part> parts, int num_callers);

// Groups the parts of each disposition, and gives the verdict.
Report grouped(Draft draft);
Draft ungrouped(Report report);

}  // namespace clleak
