// Made-up runs, as the reader would give them, for property tests of what follows the reader.
#pragma once

#include <string>
#include <vector>

#include "tests/unit/recording.hpp"

namespace test {

// A process with leaks, growth, bad calls, stalls and backlogs. Processes are drawn from so few
// functions and kernels that they share sites and paths.
clleak::Snapshot generate_process(Dice& dice, int pid);

// The text of a suppression file that names some of the same functions and kernels.
std::string generate_rules(Dice& dice);

}  // namespace test
