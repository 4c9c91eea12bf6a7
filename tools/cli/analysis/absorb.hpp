// One cause is one finding, so a leak absorbs the growth that it causes at its own site.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// Make it before the report's leaks are accepted, and use it afterwards.
class Absorption {
 public:
  // Takes all growth out of the findings, and back from the leaks that absorbed it before.
  explicit Absorption(Report& report);

  // Moves what the leaks account for to Report::absorbed, and returns the other growth.
  std::vector<Finding> absorb(Report& report);

 private:
  std::vector<Finding> growth_;
  std::map<std::string, std::uint64_t> leaked_;  // by site, accepted objects included
};

// The absorbed growth that would be a finding again if its leak were accepted.
std::vector<const Finding*> growth_beyond_its_leak(const Report& report);

}  // namespace clleak
