// Reads the JSON report. docs/report-format.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/model/report.hpp"

namespace clleak {

// These throw std::runtime_error that says what is wrong.
Report from_json_text(std::string_view text);
Report read_saved_report(const std::string& path);

}  // namespace clleak
