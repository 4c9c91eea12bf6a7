// Gives a saved report what the release that wrote it did not, so that no later stage can tell.
#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// A row of a finding's stored words. If its label is not one of this release's, it goes under the
// nearest that is, and keeps the old one.
Detail stored_detail(const std::string& label, const std::string& text);

// These two are for a report from before findings had parts. The first gives a finding that has
// stored words its typed facts, and a part for each path.
void recover_parts(Finding& finding);
// A leak used to keep the growth that it absorbed as a line of its details.
void recover_absorbed_growth(Report& report);

// Its findings must have their parts, and name only its own processes.
void bring_up_to_date(Report& report);

}  // namespace clleak
