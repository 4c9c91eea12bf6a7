// What an audit has missed. A gap keeps a run from being clean.
#pragma once

#include "tools/cli/model/report.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

void add_gaps(const Snapshot& snapshot, Report& report);

}  // namespace clleak
