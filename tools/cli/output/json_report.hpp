// Writes the JSON report. docs/report-format.md describes it.
#pragma once

#include <string>

#include "tools/cli/model/report.hpp"

namespace clleak {

enum class JsonLayout { readable, compact };

std::string to_json_text(const Report& report, JsonLayout layout = JsonLayout::readable);

}  // namespace clleak
