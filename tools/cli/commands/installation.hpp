#pragma once

#include <string>

namespace clleak {

// The absolute path of the layer that came with this executable. Throws if it is unusable.
std::string layer_path();

// The absolute path of the folder that has the stand-in loader.
std::string stand_in_folder();

// The absolute path of what --heap preloads.
std::string interposer_path();

}  // namespace clleak
