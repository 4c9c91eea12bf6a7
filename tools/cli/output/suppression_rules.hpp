#pragma once

#include <string>

#include "tools/cli/model/report.hpp"

namespace clleak {

struct GeneratedRules {
  std::string text;
  std::size_t findings_without_rule = 0;  // some path of each has no name that a rule could match
};

// A suppression file whose rules accept the report's findings, and as little else as they can.
GeneratedRules rules_for(const Report& report);

}  // namespace clleak
