// What the report shows of a process apart from findings.
#pragma once

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

History history_of(const Audit& audit, std::size_t process);
State state_of(const Audit& audit, std::size_t process);

}  // namespace clleak
