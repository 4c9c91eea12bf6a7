#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// The options and build flags that would give these findings their missing lines, each once.
std::vector<std::string> hints_for_missing_lines(const std::vector<const Finding*>& findings);

// The command that stops a debugger where the first of their leaks was created.
std::optional<std::string> hint_for_debugger(const std::vector<const Finding*>& findings,
                                             const Report& report);

}  // namespace clleak
