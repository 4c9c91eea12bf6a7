// Code that the user only calls, and cannot change.
#pragma once

#include <string>

#include "tools/cli/model/stack.hpp"

namespace clleak {

// Whether the module belongs to the system or to an installed package.
bool is_installed(const Frame& frame);

// The library, header folder or package that the frame is in. Empty for the program's own code.
std::string library_of(const Frame& frame);

// Whether the frame is the program's own, with its source at hand.
bool is_users_line(const Frame& frame);

// If the site is in a library, this marks the frames up to the user's line. A stack
// with no such line stays as it is.
Stack past_libraries(Stack stack);

// The library in which the OpenCL call was made, if the site has moved out of it. Otherwise empty.
std::string library_under_site(const Stack& stack);

}  // namespace clleak
