// The page's words. They are made by the code that makes the text, so that the two cannot differ.
// page/report.d.ts describes the result.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>

#include "tools/cli/model/report.hpp"

namespace clleak {

// `status` is what clleak will return, if it is the launcher.
nlohmann::json view_of(const Report& report, const Options& options, const std::string& folder,
                       std::optional<int> status);

}  // namespace clleak
