// Whether a leak went on for as long as the program ran. docs/findings.md gives the rule.
#pragma once

#include <optional>
#include <span>

#include "tools/cli/model/report.hpp"

namespace clleak {

struct LeakTrend {
  Trend trend = Trend::one_off;  // the worst of any process
  Creations creations;           // of the process with that trend that leaked most
};

// Nothing if no part says when its objects were created.
std::optional<LeakTrend> trend_of(std::span<const Part> parts);

// Gives each part of a leak its trend, and the severity that --leaks makes of that.
void judge_leaks(Draft& draft);

}  // namespace clleak
