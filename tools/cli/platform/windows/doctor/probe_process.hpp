#pragma once

#include <string>

#include "tools/cli/doctor/drivers.hpp"

namespace clleak {

// It does so in a process of its own.
Driver try_driver(const std::string& path);

}  // namespace clleak
