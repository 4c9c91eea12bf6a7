#pragma once

#include "tools/cli/top/page.hpp"

namespace clleak {

// Shows the watch until the user quits. Returns false at once if no terminal can do that.
bool run_screen(Watch& watch, const PageOptions& options, bool color, const std::string& if_empty);

}  // namespace clleak
