#pragma once

#include <string>

#include "tools/cli/loaders/way_in.hpp"

namespace clleak {

// The absolute path of the layer that came with this executable. Throws if it is unusable.
std::string layer_path();

// The absolute path of the folder that has the stand-in loader.
std::string stand_in_folder();

// Throws as layer_path does.
Installation installation();

}  // namespace clleak
