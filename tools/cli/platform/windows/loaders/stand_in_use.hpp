#pragma once

#include <string>
#include <vector>

#include "common/platform/windows/starting.hpp"

namespace clleak {

// Puts the stand-in from that folder into the child, whose environment that is. Returns whether it
// could.
bool give_stand_in(const SuspendedProcess& child, const std::string& folder,
                   const std::vector<std::string>& environment);

}  // namespace clleak
