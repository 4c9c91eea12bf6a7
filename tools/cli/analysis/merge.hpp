#pragma once

#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// One draft that has each of their processes once. It needs at least one. Their order decides only
// that of the processes, the gaps and the rules.
Draft merged(std::vector<Draft> drafts);

}  // namespace clleak
