#pragma once

#include <vector>

#include "tools/cli/report/report.hpp"

namespace clleak {

// One report for all their processes, with one finding for each cause. It needs at least one.
Report merged(std::vector<Report> reports);

// As it would have been with no baseline.
Report without_baseline(Report report);

}  // namespace clleak
