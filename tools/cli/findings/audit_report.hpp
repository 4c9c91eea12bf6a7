// From ledgers to a report. Every report, however clleak was run, comes from here.
#pragma once

#include <span>

#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/evidence/audit.hpp"

namespace clleak {

Report analyse(std::span<const Snapshot> snapshots, const Options& options,
               const Acceptance& acceptance = {});

// For a caller that comes back, and so keeps the symbols. It leaves out the state and history of
// processes.
Report analyse_briefly(const Audit& audit, const Acceptance& acceptance);

}  // namespace clleak
