// What a running process has at the moment.
#pragma once

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

State state_of(const Audit& audit, std::size_t process);

}  // namespace clleak
