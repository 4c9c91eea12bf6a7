#pragma once

#include <span>

#include "clleak/shared/options.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/report/report.hpp"

namespace clleak {

// Every report, however clleak was run, comes from here.
Report analyse(std::span<const Snapshot> snapshots, const Options& options);

}  // namespace clleak
