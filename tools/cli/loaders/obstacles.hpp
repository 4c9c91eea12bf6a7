// Why a program's calls may never reach the layer.
#pragma once

#include <optional>
#include <string>

#include "tools/cli/loaders/stand_in_use.hpp"

namespace clleak {

struct Obstacle {
  std::string cause;  // the start of a sentence, in lower case
  std::string fix;    // a whole sentence
};

// As far as the program's file and its linked libraries tell.
std::optional<Obstacle> find_obstacle(const std::string& program, const StandInUse& use);

// The first library that the program is linked with and that has OpenCL's functions, by any name.
std::string linked_opencl_library(const std::string& program, const StandInUse& use);

}  // namespace clleak
