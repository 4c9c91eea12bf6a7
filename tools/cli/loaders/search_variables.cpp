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

std::string value_in(const std::vector<std::string>& environment, const std::string& name) {
  for (const std::string& entry : environment) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return {};
}

void set_preloads(std::vector<std::string>& environment, const std::string& libraries) {
  set_in(environment, preload_variable, libraries);
  // AddressSanitizer stops if any library comes before its own, lest that one define malloc.
  set_in(environment, "ASAN_OPTIONS",
         joined_lists(environment_variable("ASAN_OPTIONS"), "verify_asan_link_order=0"));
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
