// A driver is loaded into the program, so it gets the program's version of any library that both
// need. It may then fail to load there, although it works in clinfo.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clleak {

// The paths of the libraries that the program has before it first calls OpenCL, in an order to load
// them. `program` may be empty.
std::vector<std::string> libraries_beside_drivers(const std::string& program);

// What clGetPlatformIDs would return in the program, if it links that loader. A loader that finds
// no platform starts no layer, so this is the only way to learn of it. It loads just the libraries
// that a driver needs too, and so runs none of the user's code.
std::int32_t error_of_platforms_in(const std::string& program, const std::string& loader);

}  // namespace clleak
