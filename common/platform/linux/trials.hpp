#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/platform/trial_result.hpp"

namespace clleak {

// Runs `work`, which may crash or hang, in a forked child with that environment. What it writes to
// the descriptor that it gets is kept either way. Throws std::system_error.
TrialResult try_in_child(std::vector<std::string> environment, unsigned seconds_allowed,
                         const std::function<void(int output)>& work);

// What a short command prints on stdout, however it ends. Throws std::system_error.
std::string output_of(std::vector<std::string> command, std::vector<std::string> environment);

}  // namespace clleak
