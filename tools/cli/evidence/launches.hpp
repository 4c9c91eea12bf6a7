// The commands that may have crashed the device, with the sizes of each kernel's launch.
#pragma once

#include <cstdint>
#include <span>

#include "tools/cli/evidence/deaths.hpp"

namespace clleak {

// Those that the part's process had not waited for, and any launch among `under_way`.
void add_unwaited_commands(const Audit& audit, std::span<const ThreadCall> under_way, Part& part);

// The kernels that were unwaited at that failure, if it was a wait's.
void add_launches_of(const Audit& audit, const ledger::FailureRecord& failure, Part& part);

}  // namespace clleak
