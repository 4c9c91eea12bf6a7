// The causes and fixes that depend on how a system installs its drivers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/doctor/drivers.hpp"

namespace clleak {

struct Problem {
  std::string what;
  std::string fix;
  std::vector<Driver> drivers = {};  // that were tried, if one may be the cause
};

extern const char* const fix_for_no_loader;
extern const char* const fix_for_deadly_driver;

Problem no_platform(const std::string& loader);

// For a driver that works by itself, but not beside the libraries of the program, which may be
// empty.
std::optional<Problem> diagnose_clash(const std::string& loader, const std::string& program);

}  // namespace clleak
