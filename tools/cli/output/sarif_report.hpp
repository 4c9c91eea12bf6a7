#pragma once

#include <string>

#include "tools/cli/model/report.hpp"

namespace clleak {

// SARIF 2.1.0. Files under `folder` get relative paths, which code scanning needs.
std::string to_sarif(const Report& report, const std::string& folder);

}  // namespace clleak
