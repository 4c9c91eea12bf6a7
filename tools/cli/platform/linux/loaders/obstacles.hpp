// Why a program's calls may never reach the layer.
#pragma once

#include <optional>
#include <string>

#include "tools/cli/loaders/way_in.hpp"
#include "tools/cli/platform/linux/loaders/stand_in_use.hpp"

namespace clleak {

// As far as the program's file and its linked libraries tell.
std::optional<Obstacle> find_obstacle(const std::string& program, const StandInUse& use);

// The first library that the program is linked with and that has OpenCL's functions, by any name.
std::string linked_opencl_library(const std::string& program, const StandInUse& use);

}  // namespace clleak
