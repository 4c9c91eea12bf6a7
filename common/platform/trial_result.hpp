#pragma once

#include <string>

namespace clleak {

// What has come of work that ran in a process of its own, since it may crash or hang.
struct TrialResult {
  std::string output;
  std::string failure;  // how it ended; empty if the work returned
  bool timed_out = false;
};

}  // namespace clleak
