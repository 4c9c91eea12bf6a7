// Moves the sites of parts whose ledgers are gone.
#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// Applies --debug-dir, --debuginfod and --wrapper to a saved report. Returns whether any stack
// changed.
bool refine_stacks(Draft& draft, const Options& options);

// One run may show a wrapper that another had no evidence for. In a merged report, their findings
// must still meet at one site.
void share_wrappers(Draft& merged);

}  // namespace clleak
