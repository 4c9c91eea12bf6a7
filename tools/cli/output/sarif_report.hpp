#pragma once

#include <string>
#include <string_view>

#include "tools/cli/model/report.hpp"

namespace clleak {

// SARIF 2.1.0. Files under `folder` get relative paths, which code scanning needs. If
// `others` is such a log too, its results are kept.
std::string to_sarif(const Report& report, const std::string& folder, std::string_view others = {});

}  // namespace clleak
