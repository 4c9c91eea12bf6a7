// Gives a saved report what the release that wrote it did not, so that no later stage can tell.
#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// Its findings must have their parts, and name only its own processes.
void bring_up_to_date(Report& report);

}  // namespace clleak
