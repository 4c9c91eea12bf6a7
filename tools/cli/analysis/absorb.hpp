// One cause is one finding. So a leak absorbs the growth that it causes at its own site, and a bad
// call or a lack of memory absorbs the crash that follows it.
#pragma once

#include <map>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// Decides anew which growth is absorbed. That depends on which leaks have been accepted.
void absorb_growth(std::vector<Part>& parts);

// Likewise for crashes.
void absorb_crashes(std::vector<Part>& parts);

// The absorbed growth that would be a finding if its leak were accepted, by that leak's index.
std::map<std::size_t, const Finding*> growth_beyond_leaks(const Report& report);

}  // namespace clleak
