#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// Applies --leaks, if the report says what that is.
void set_severity_of_leaks(Report& report);

// Puts the findings in order and gives the verdict. `audited` says that some process created a
// context.
void conclude(Report& report, bool audited);

}  // namespace clleak
