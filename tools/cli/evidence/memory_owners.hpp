// Whose a process's resident memory was, under --heap.
#pragma once

#include <optional>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

MemoryOwners owners_at(const Snapshot& snapshot, const ledger::HeapReadingRecord& reading);

// Nothing if its heap was not sampled.
std::optional<HeapUse> heap_use_of(const Snapshot& snapshot);

}  // namespace clleak
