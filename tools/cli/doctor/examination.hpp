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

  std::string loader_path;  // empty if there is no loader
  std::string loader_name;
  std::string loader_error;
  std::vector<Platform> platforms;
  std::size_t contexts = 0;  // that it could create
  std::string layer_error;
  std::string death;  // how the examination ended, if not normally
};

struct Subject {
  std::string loader;    // a path, or a name for the dynamic linker to look for
  std::string stand_in;  // the file through which to call it, or empty
  std::string layer;
};

// It runs in a child with that environment, since a driver may crash or hang.
Examination examine(std::vector<std::string> environment, const Subject& subject);

}  // namespace clleak
