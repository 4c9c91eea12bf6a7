// From ledgers to a report. Every report, however clleak was run, comes from here.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/read/run_extras.hpp"

namespace clleak {

// All that the ledgers show, before anything is accepted.
Draft draft_of(std::span<const Snapshot> snapshots, const Options& options, RunExtras extras = {});

inline Report analyse(std::span<const Snapshot> snapshots, const Options& options,
                      const Acceptance& acceptance = {}, RunExtras extras = {}) {
  return acceptance.report_on(draft_of(snapshots, options, std::move(extras)));
}

// For a caller that comes back, and so keeps the symbols.
std::vector<Finding> findings_in(const Audit& audit, const Acceptance& acceptance);

}  // namespace clleak
