// From ledgers to a report. Every report, however clleak was run, comes from here.
#pragma once

#include <span>

#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/read/run_extras.hpp"

namespace clleak {

Report analyse(std::span<const Snapshot> snapshots, const Options& options,
               const Acceptance& acceptance = {}, RunExtras extras = {});

// For a caller that comes back, and so keeps the symbols. It leaves out the state and history of
// processes.
Report analyse_briefly(const Audit& audit, const Acceptance& acceptance, RunExtras extras = {});

}  // namespace clleak
