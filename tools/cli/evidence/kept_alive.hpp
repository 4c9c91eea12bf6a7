// The objects that the program has released, but that others keep alive.
#pragma once

#include <vector>

#include "tools/cli/model/finding.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// Adds the records that the object keeps alive directly.
void add_kept_alive(const Snapshot& snapshot, const ledger::ObjectRecord& object,
                    std::vector<ledger::Index>& kept);

// `roots` has such records for each part of one process. Returns, for each part, the released
// objects that they are or lead to.
std::vector<std::vector<KeptAlive>> kept_alive_by(const Snapshot& snapshot, std::size_t process,
                                                  std::vector<std::vector<ledger::Index>> roots);

}  // namespace clleak
