#pragma once

#include <span>

#include "common/options/options.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/symbols/call_paths.hpp"

namespace clleak {

// What the rules of the findings look at.
struct Audit {
  std::span<const Snapshot> snapshots;  // in the order of Report::processes
  const Options& options;
  CallPaths& paths;

  [[nodiscard]] const Stack& stack(std::size_t process, ledger::Index index) const {
    return paths.of(snapshots[process], index);
  }
};

}  // namespace clleak
