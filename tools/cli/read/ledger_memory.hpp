// Reads who had how much memory, and when. A running process changes those figures all the time.
#pragma once

#include <span>

#include "tools/cli/read/ledger_file.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// It needs the snapshot's stacks, which must have been read after `records`.
void add_moments(const LedgerFile& file, std::span<const ledger::MomentRecord> records,
                 Snapshot& snapshot);

// Makes the peak and each stack's share of it tell of one moment. `later` is the ledger's peak once
// the stacks had been read, and the snapshot has the one from before.
void reconcile_peak(const ledger::MemoryPeak& later, bool is_running, Snapshot& snapshot);

}  // namespace clleak
