// From what an examination found to its cause and a fix.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/doctor/examination.hpp"
#include "tools/cli/doctor/remedies.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// `audited` is what the layer recorded during the examination.
std::optional<Problem> diagnose(const Examination& found, const std::vector<Snapshot>& audited);

}  // namespace clleak
