#pragma once

#include <span>

#include "clleak/shared/options.hpp"
#include "tools/cli/accept/acceptance.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/report/report.hpp"
#include "tools/cli/symbols/call_paths.hpp"

namespace clleak {

// Every report, however clleak was run, comes from here.
Report analyse(std::span<const Snapshot> snapshots, const Options& options,
               const Acceptance& acceptance = {});

// For a caller that comes back, and keeps the symbols. It leaves out the state and history of
// processes.
Report analyse_briefly(std::span<const Snapshot> snapshots, const Options& options,
                       const Acceptance& acceptance, CallPaths& paths);

}  // namespace clleak
