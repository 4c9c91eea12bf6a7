// Whether and how a run uses the stand-in loader.
#pragma once

#include <string>
#include <vector>

#include "common/options/options.hpp"

namespace clleak {

struct StandInUse {
  std::string folder;  // the stand-in's, whether it is used or not
  bool in_search_path = false;
  bool preloaded = false;
  std::string loader;        // absolute; empty if the stand-in finds it
  std::string hidden;        // the library whose name the stand-in takes, as far as that is known
  std::string front_folder;  // set by FrontLibraries, if there are any

  // It sets the dynamic linker's variables. The loader's name travels in CLLEAK_OPTIONS.
  void apply_to(std::vector<std::string>& environment) const;
};

// `program` is a file, or empty. Throws std::runtime_error if the options cannot be followed.
StandInUse plan_stand_in(const std::string& program, const std::string& folder,
                         const Options& options);

}  // namespace clleak
