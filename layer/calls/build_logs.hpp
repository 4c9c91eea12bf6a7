// The start of a failed build's log, which a program that does not check the build never prints.
#pragma once

#include <string>

#include "layer/calls/driver.hpp"

namespace clleak::layer {

// Of the first device that has a log. The program must be valid.
std::string first_lines_of_log(cl_program program);

}  // namespace clleak::layer
