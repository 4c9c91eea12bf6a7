#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// Puts the findings in order and gives the verdict. `audited` says that some process created a
// context.
void conclude(Report& report, bool audited);

}  // namespace clleak
