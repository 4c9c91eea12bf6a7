// Where a finding gets its words. Every output asks here.
#pragma once

#include "tools/cli/model/finding.hpp"

namespace clleak {

Explanation explain(const Finding& finding);

}  // namespace clleak
