// Migrates reports that were saved before findings had parts. Those have a few facts only in their
// words. This is the one place that reads words, and the phrases here must never change.
#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// Gives a finding that has stored words its typed facts, and a part for each path.
void recover_parts(Finding& finding);

// A leak used to keep the growth that it absorbed as a line of its details.
void recover_absorbed_growth(Report& report);

}  // namespace clleak
