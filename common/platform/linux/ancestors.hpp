// The processes that this one descends from.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace clleak {

struct Ancestor {
  // The system counts in hundredths of a second. This is rounded up, so it is never too early.
  std::chrono::system_clock::time_point started;
  std::string mappings;     // empty for another user's process, and so is the next
  std::string environment;  // that it started with; each entry follows a null

  [[nodiscard]] bool has_loaded(const std::string& library) const {
    return mappings.find(library) != std::string::npos;
  }
  [[nodiscard]] bool has_variable(const std::string& name) const {
    return environment.find('\0' + name + '=') != std::string::npos;
  }
};

std::vector<Ancestor> ancestors_of_this_process();

}  // namespace clleak
