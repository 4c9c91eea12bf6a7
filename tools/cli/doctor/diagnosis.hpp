// From what an examination found to its cause and a fix.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/doctor/drivers.hpp"
#include "tools/cli/doctor/examination.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

struct Problem {
  std::string what;
  std::string fix;
  std::vector<Driver> drivers = {};  // that were tried, if one may be the cause
};

// `audited` is what the layer recorded during the examination.
std::optional<Problem> diagnose(const Examination& found, const std::vector<Snapshot>& audited);

// For a driver that works by itself, but not beside those libraries of the program's.
std::optional<Problem> diagnose_clash(const std::string& loader,
                                      const std::vector<std::string>& libraries);

}  // namespace clleak
