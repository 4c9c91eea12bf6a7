// Whether a leak went on for as long as the program ran. Each process is judged alone, and its time
// is counted in calls that create or enqueue. The trends are:
// - one-off: each call path leaked in a single call or made a table of kernels, and those leaks are
//   not spread through the work.
// - kept leaking: three or more objects leaked, over a stretch at least as long as the rest of the
//   run after it.
// - bounded: anything else, such as a pool that fills at the start.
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
