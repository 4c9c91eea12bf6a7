#pragma once

#include <string>
#include <vector>

#include "tools/cli/model/finding.hpp"

namespace clleak {

// The options and build flags that would give these findings their missing lines, each once.
std::vector<std::string> hints_for_missing_lines(const std::vector<const Finding*>& findings);

}  // namespace clleak
