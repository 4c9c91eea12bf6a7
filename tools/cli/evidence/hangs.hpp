// Which waits and polls count as a hang.
#pragma once

#include <cstdint>

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

// From a time by the wall clock until the process was last alive.
std::uint64_t nanoseconds_since(const Snapshot& snapshot, std::int64_t time);

// Reason::none if clleak sees no cause.
Reason cause_of_hang(const Snapshot& snapshot, const ledger::BlockingCallRecord& call);

bool is_hang(const Audit& audit, std::size_t process, const ledger::BlockingCallRecord& call);
bool polls_for_ever(const Snapshot& snapshot, const ledger::ThreadRecord& thread);

bool has_blocked_thread(const Audit& audit, std::size_t process);

}  // namespace clleak
