// Changes the environment that another process is to get.
#pragma once

#include <string>
#include <vector>

namespace clleak {

// `environment` holds "name=value" entries.
void set_in(std::vector<std::string>& environment, const std::string& name,
            const std::string& value);
void unset_in(std::vector<std::string>& environment, const std::string& name);
// Empty if it is not set.
std::string value_in(const std::vector<std::string>& environment, const std::string& name);

// Joins two lists such as PATH. An empty entry would stand for the working folder.
std::string joined_lists(const std::string& first, const std::string& second);

}  // namespace clleak
