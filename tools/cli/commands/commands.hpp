// Each returns the exit status, or throws std::exception with a message for the user.
#pragma once

#include "tools/cli/commands/command_line.hpp"

namespace clleak {

int run_command(const CommandLine& line);
int report_command(const CommandLine& line);
int diff_command(const CommandLine& line);
int top_command(const CommandLine& line);
int doctor_command(const CommandLine& line);
int explain_command(const CommandLine& line);

}  // namespace clleak
