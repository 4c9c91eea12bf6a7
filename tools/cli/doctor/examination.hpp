// Tries OpenCL as a program would.
#pragma once

#include <string>
#include <vector>

namespace clleak {

struct Examination {
  struct Platform {
    std::string name;
    std::vector<std::string> devices;
  };

  std::string preloaded;    // a library that takes OpenCL calls before the loader can
  std::string loader_path;  // empty if there is no loader
  std::string loader_name;
  std::string loader_error;
  std::vector<Platform> platforms;
  std::size_t contexts = 0;  // that it could create
  std::string vendors;       // where the loader looks for drivers
  std::vector<std::string> driver_errors;
  std::string layer_error;
  std::string death;  // how the examination ended, if not normally
};

// It runs in a child with that environment, since a driver may crash or hang.
Examination examine(std::vector<std::string> environment, const std::string& layer);

}  // namespace clleak
