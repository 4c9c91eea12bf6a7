// The saved report. docs/report-format.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/report/report.hpp"

namespace clleak {

inline constexpr int report_format = 1;

enum class JsonLayout { readable, compact };

std::string to_json_text(const Report& report, JsonLayout layout = JsonLayout::readable);

// These throw std::runtime_error that says what is wrong.
Report from_json_text(std::string_view text);
Report read_saved_report(const std::string& path);

}  // namespace clleak
