// Where each thread was when its process died.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

struct ThreadCall {
  std::string function;
  ledger::Index stack = 0;                       // 0 if the call takes none
  const ledger::ThreadRecord* thread = nullptr;  // null if the thread had no record
};

struct Death {
  Reason reason = Reason::elsewhere;
  std::vector<ThreadCall> calls;  // that were under way; the one that `reason` is about is first
  const ledger::RecentFailure* failure = nullptr;  // within the last few calls, if there was one
};

// Whether it is known to have died of a fault or an abort that clleak did not ask for.
bool has_crashed(const Audit& audit, std::size_t process);

// Nothing unless it has crashed, or its signal is unknown and it ended inside a call or straight
// after a failure.
std::optional<Death> death_of(const Audit& audit, std::size_t process);

// For a fault with that ledger::MisuseRecord::may_kill_until.
bool explains_death(const Audit& audit, std::size_t process, std::uint64_t may_kill_until);

// Whether some thread is in a call that waits for commands, or was when the process ended.
bool is_waiting(const Snapshot& snapshot);

}  // namespace clleak
