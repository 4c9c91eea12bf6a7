#pragma once

#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// One draft that has each of their processes once. Their order decides only that of the processes,
// the gaps and the rules.
Draft merged(Draft first, std::vector<Report> others);

}  // namespace clleak
