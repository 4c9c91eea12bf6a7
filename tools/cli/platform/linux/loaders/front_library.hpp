// A vendor's libOpenCL may export more than a loader does, such as extensions or all of EGL. The
// stand-in takes its name, and would hide those.
//
// So a *front* takes the name instead: a library with no code, which needs the stand-in and then
// the vendor's library. The dynamic linker then finds each symbol in the first that has it.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/platform/linux/loaders/stand_in_use.hpp"

namespace clleak {

// The fronts of one run. Their files last as long as this does.
class FrontLibraries {
 public:
  // If any is needed, it writes them to `folder`, and tells `use`.
  FrontLibraries(StandInUse& use, const std::string& folder);
  FrontLibraries(const FrontLibraries&) = delete;
  FrontLibraries& operator=(const FrontLibraries&) = delete;
  ~FrontLibraries();

 private:
  std::vector<std::string> files_;
};

}  // namespace clleak
