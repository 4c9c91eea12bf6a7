#pragma once

#include <string>
#include <vector>

#include "common/options/options.hpp"
#include "tools/cli/loaders/way_in.hpp"

namespace clleak {

// `layer` first, nearest the driver, where ocl-icd's habit of cutting the list cannot drop it.
// Other copies of it are left out.
std::string layer_list(const std::string& layer, const std::string& existing);

// The launcher's environment, with what the program's processes need to be audited. With no run
// folder, they cannot be.
std::vector<std::string> program_environment(const std::string& layer, const WayIn& way,
                                             const std::string& run_folder, const Options& options);

}  // namespace clleak
