// The processes that this one descends from.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace clleak {

struct Ancestor {
  // The system counts in hundredths of a second. This is rounded up, so it is never too early.
  std::chrono::system_clock::time_point started;
  std::string mappings;     // has the name of each library that it has loaded
  std::string environment;  // that it started with; each entry follows a null
};

// The parent first. The texts are empty for another user's process.
std::vector<Ancestor> ancestors_of_this_process();

}  // namespace clleak
