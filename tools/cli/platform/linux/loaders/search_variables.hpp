// The variables that steer the dynamic linker.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/loaders/environment_entries.hpp"

namespace clleak {

inline constexpr const char* library_path_variable = "LD_LIBRARY_PATH";
inline constexpr const char* preload_variable = "LD_PRELOAD";

// Sets LD_PRELOAD, and lets a program with AddressSanitizer start all the same.
void set_preloads(std::vector<std::string>& environment, const std::string& libraries);

// This process's LD_LIBRARY_PATH, less that folder at its start, where a launcher puts it.
std::string library_path_without(const std::string& folder);

}  // namespace clleak
