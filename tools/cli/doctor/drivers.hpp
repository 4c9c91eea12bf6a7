// Where a loader looks for drivers, and what is there. It skips a bad one without a word.
#pragma once

#include <string>
#include <vector>

namespace clleak {

inline constexpr const char* system_vendors = "/etc/OpenCL/vendors";

struct Driver {
  std::string listed_in;  // its .icd file
  std::string fault;      // empty if it loads and offers a platform
};

struct Vendors {
  std::string path;      // a folder or an .icd file
  std::string variable;  // that chose it; empty if it is built into the loader
};

Vendors vendors_of(const std::string& loader);

// It tries each in a process of its own.
std::vector<Driver> try_drivers(const std::string& vendors);

}  // namespace clleak
