// How a workspace starts a program, as far as that differs between systems.
#pragma once

#include "tests/support/audit.hpp"

namespace test {

// Adds what leads a program to the loader under test.
void choose_loader(const Workspace& workspace, Environment& environment);

// Does what a user with no launcher does to get the report.
Result run_with_layer_alone(const Workspace& workspace, const Words& command,
                            const Environment& environment);

}  // namespace test
