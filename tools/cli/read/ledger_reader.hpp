#pragma once

#include <string>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

bool looks_like_ledger(const std::string& path);

// The process may still be writing. Throws std::runtime_error that names the file and its fault.
Snapshot read_ledger(const std::string& path);

// Likewise, but without the single objects, so it is quick however many there are.
Snapshot read_totals(const std::string& path);

// Stands for a process whose layer could not make a ledger. `error` is an errno value.
Snapshot snapshot_without_ledger(int pid, int error);

}  // namespace clleak
