#include "tools/cli/loaders/environment_entries.hpp"

#include <this_system/traits.hpp>

#include "common/platform/processes.hpp"

namespace clleak {

void set_in(std::vector<std::string>& environment, const std::string& name,
            const std::string& value) {
  unset_in(environment, name);
  environment.push_back(name + "=" + value);
}

void unset_in(std::vector<std::string>& environment, const std::string& name) {
  std::erase_if(environment, [&](const std::string& entry) { return sets_variable(entry, name); });
}

std::string value_in(const std::vector<std::string>& environment, const std::string& name) {
  for (const std::string& entry : environment) {
    if (sets_variable(entry, name)) return entry.substr(name.size() + 1);
  }
  return {};
}

std::string joined_lists(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second
                                         : first + this_system::list_separator + second;
}

}  // namespace clleak
