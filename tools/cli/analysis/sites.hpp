// Moves the sites of a finished report, and groups its findings anew.
#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// Applies --debug-dir and --wrapper to a saved report. Returns whether any stack changed.
bool refine_stacks(Report& report, const Options& options);

// One run may show a wrapper that another had no evidence for. In a merged report, their findings
// must still meet at one site.
void share_wrappers(Report& merged);

}  // namespace clleak
