#pragma once

#include <string>

#include "tools/cli/model/report.hpp"

namespace clleak {

// One page that needs no other file. Paths under `folder` are shown relative to it.
std::string to_html(const Report& report, const Options& options, const std::string& folder);

}  // namespace clleak
