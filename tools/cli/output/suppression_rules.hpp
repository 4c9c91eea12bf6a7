#pragma once

#include <string>

#include "tools/cli/model/report.hpp"

namespace clleak {

// A suppression file whose rules accept the report's findings, and as little else as they can.
std::string rules_for(const Report& report);

}  // namespace clleak
