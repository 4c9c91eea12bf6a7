// A process's figures over time, for the JSON report and the page.
#pragma once

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

// The snapshot must have a sample.
History history_of(const Audit& audit, std::size_t process);

}  // namespace clleak
