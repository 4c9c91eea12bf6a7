#include "tools/cli/loaders/search_variables.hpp"

#include "common/platform/processes.hpp"

namespace clleak {

void set_in(std::vector<std::string>& environment, const std::string& name,
            const std::string& value) {
  unset_in(environment, name);
  environment.push_back(name + "=" + value);
}

void unset_in(std::vector<std::string>& environment, const std::string& name) {
  std::erase_if(environment,
                [&](const std::string& entry) { return entry.starts_with(name + "="); });
}

std::string joined_lists(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ":") + second;
}

std::string library_path_without(const std::string& folder) {
  const std::string list = environment_variable(library_path_variable);
  if (list == folder) return {};
  return list.starts_with(folder + ":") ? list.substr(folder.size() + 1) : list;
}

}  // namespace clleak
