// Puts into words what the audit of one process has missed.
#pragma once

#include "tools/cli/model/report.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

void add_gaps(const Snapshot& snapshot, bool dies_on_purpose, Gaps& run);

}  // namespace clleak
