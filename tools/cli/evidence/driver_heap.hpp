// How the driver's share of a sampled heap grew.
#pragma once

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

// One part for each of the program's calls that made the driver grow. If none did, but the
// process's memory rose and is nobody's, there is one part with no bytes.
std::vector<Part> parts_of_drivers_growth(const Audit& audit, std::size_t process);

}  // namespace clleak
