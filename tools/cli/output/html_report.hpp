#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/cli/model/report.hpp"

namespace clleak {

// One page that needs no other file. Paths under `folder` are shown relative to it. `status` is
// what clleak will return, if it is the launcher.
std::string to_html(const Report& report, const Options& options, const std::string& folder,
                    std::optional<int> status);

// The JSON report that such a page carries. Empty if it is no such page.
std::string_view json_in_html(std::string_view page);

}  // namespace clleak
