// Tries OpenCL as a program would.
#pragma once

#include <string>
#include <vector>

#include "common/platform/trial_result.hpp"
#include "tools/cli/loaders/way_in.hpp"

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

struct Subject : LoaderToTry {
  std::string layer;
};

// It runs in a child with that environment, since a driver may crash or hang.
Examination examine(std::vector<std::string> environment, const Subject& subject);

// The two halves of that. The first is each system's own, and has its child call the second.
TrialResult run_probe(std::vector<std::string> environment, const Subject& subject,
                      unsigned seconds_allowed);
void probe(int output, const Subject& subject);

// With no fork, that child is this executable again. Returns whether these are such a child's
// arguments, and if so has done its work.
bool serve_as_probe(const std::vector<std::string>& arguments);

}  // namespace clleak
