// What a process that never exits has gained between two snapshots.
#pragma once

#include "tools/cli/model/report.hpp"

namespace clleak {

// Sets State::changes of each running process that `earlier` has too, and clears it for the others.
void add_changes(RunFacts& run, const RunFacts& earlier);

}  // namespace clleak
