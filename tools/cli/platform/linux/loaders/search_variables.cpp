#include "tools/cli/platform/linux/loaders/search_variables.hpp"

#include "common/platform/processes.hpp"

namespace clleak {

void set_preloads(std::vector<std::string>& environment, const std::string& libraries) {
  set_in(environment, preload_variable, libraries);
  // AddressSanitizer stops if any library comes before its own, lest that one define malloc.
  set_in(environment, "ASAN_OPTIONS",
         joined_lists(environment_variable("ASAN_OPTIONS"), "verify_asan_link_order=0"));
}

std::string library_path_without(const std::string& folder) {
  const std::string list = environment_variable(library_path_variable);
  if (list == folder) return {};
  return list.starts_with(folder + ":") ? list.substr(folder.size() + 1) : list;
}

}  // namespace clleak
