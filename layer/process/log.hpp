#pragma once

#include <string_view>

namespace clleak::layer {

// Call it once, before the others.
void start_log();

// False if stderr is closed, even if a file of the program's has its number.
bool has_stderr();

// One line on stderr, if there is one.
void say(std::string_view message);

}  // namespace clleak::layer
