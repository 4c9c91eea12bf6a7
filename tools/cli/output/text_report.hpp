#pragma once

#include <string>

#include "tools/cli/output/painter.hpp"

namespace clleak {

// Empty if `options` asks for quiet and nothing is wrong.
std::string to_text(const Report& report, const Options& options, const Painter& painter);

}  // namespace clleak
