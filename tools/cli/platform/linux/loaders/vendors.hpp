// Where a loader looks for drivers, and what is there.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/doctor/drivers.hpp"

namespace clleak {

inline constexpr const char* system_vendors = "/etc/OpenCL/vendors";

struct Vendors {
  std::string path;      // a folder or an .icd file
  std::string variable;  // that chose it; empty if it is built into the loader
};

Vendors vendors_of(const std::string& loader);

// The .icd files there, and the library that one of them names.
std::vector<std::string> driver_listings(const std::string& vendors);
std::string driver_in(const std::string& listing);

// It tries each in a process of its own, which loads those libraries first.
std::vector<Driver> try_drivers(const std::string& vendors,
                                const std::vector<std::string>& beside = {});

// It runs their constructors, so call it only in a child process.
void load_libraries(const std::vector<std::string>& libraries);

}  // namespace clleak
