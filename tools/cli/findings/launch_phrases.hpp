// Phrases about the kernels that may have crashed, for a crash and for a failed wait.
#pragma once

#include "tools/cli/model/finding.hpp"

namespace clleak {

// Whether some kernel has a buffer with fewer bytes than it has work-items.
bool has_short_argument(const Finding& finding);

// Tells of each such buffer, and adds the advice for kernels. It does nothing if there are none.
void explain_launches(const Finding& finding, Explanation& words);

}  // namespace clleak
