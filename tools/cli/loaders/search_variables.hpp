// The variables that steer the dynamic linker, and the means to change them for another process.
#pragma once

#include <string>
#include <vector>

namespace clleak {

inline constexpr const char* library_path_variable = "LD_LIBRARY_PATH";
inline constexpr const char* preload_variable = "LD_PRELOAD";

// `environment` holds "name=value" entries.
void set_in(std::vector<std::string>& environment, const std::string& name,
            const std::string& value);
void unset_in(std::vector<std::string>& environment, const std::string& name);
// Empty if it is not set.
std::string value_in(const std::vector<std::string>& environment, const std::string& name);
// Sets LD_PRELOAD, and lets a program with AddressSanitizer start all the same.
void set_preloads(std::vector<std::string>& environment, const std::string& libraries);

// Joins two lists with a colon. An empty entry would stand for the working folder.
std::string joined_lists(const std::string& first, const std::string& second);

// This process's LD_LIBRARY_PATH, less that folder at its start, where a launcher puts it.
std::string library_path_without(const std::string& folder);

}  // namespace clleak
