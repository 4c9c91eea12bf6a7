// Made-up runs, as the reader would give them, for property tests of what follows the reader.
#pragma once

#include <string>
#include <vector>

#include "tests/unit/recording.hpp"

namespace test {

// A process with leaks, growth, bad calls, stalls and backlogs. Processes are drawn from so few
// functions and kernels that they share sites and paths.
clleak::Snapshot generate_process(Dice& dice, int pid);

// Draws again each fact that decides a severity: a proof, a cause, or a user event's release.
void vary_severities(Dice& dice, clleak::Snapshot& process);

// The text of a suppression file that names some of the same functions and kernels.
std::string generate_rules(Dice& dice);

}  // namespace test
