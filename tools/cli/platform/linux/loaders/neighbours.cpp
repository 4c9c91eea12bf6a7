#include "tools/cli/platform/linux/loaders/neighbours.hpp"

#include <cstdlib>
#include <filesystem>
#include <set>

#include "common/platform/files.hpp"
#include "common/platform/linux/trials.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/doctor/drivers.hpp"
#include "tools/cli/platform/linux/loaders/program_loader.hpp"
#include "tools/cli/platform/linux/loaders/search_variables.hpp"
#include "tools/cli/platform/linux/loaders/vendors.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {
namespace {

std::set<std::string> names_that_drivers_need(const std::string& loader) {
  std::set<std::string> needed;
  for (const std::string& listing : driver_listings(vendors_of(loader).path)) {
    std::vector<std::string> environment = environment_without({});
    set_in(environment, preload_variable, driver_in(listing));
    for (const LinkedLibrary& library : linked_libraries("", std::move(environment)))
      needed.insert(last_part_of(library.path));
  }
  return needed;
}

}  // namespace

std::vector<std::string> libraries_beside_drivers(const std::string& program) {
  if (program.empty()) return {};
  std::vector<std::string> paths;
  for (const LinkedLibrary& library : linked_libraries(program, environment_without({}))) {
    // A sanitizer's library stops a process that it was not in from the start.
    if (contains(library.name, "san.so") || library.name.starts_with("libclang_rt.") ||
        ElfFile(library.path).exports("clGetPlatformIDs"))
      continue;
    paths.insert(paths.begin(), library.path);
    // The java command links only this, and opens the JVM through it.
    if (library.name == "libjli.so")
      paths.insert(paths.begin(),
                   std::filesystem::path(library.path).replace_filename("server/libjvm.so"));
  }
  return paths;
}

std::int32_t error_of_platforms_in(const std::string& program, const std::string& loader) {
  const std::set<std::string> needed = names_that_drivers_need(loader);
  std::vector<std::string> shared = libraries_beside_drivers(program);
  std::erase_if(shared,
                [&](const std::string& path) { return !needed.contains(last_part_of(path)); });
  constexpr unsigned seconds_to_wait = 10;
  const TrialResult trial = try_in_child(environment_without({}), seconds_to_wait, [&](int output) {
    load_libraries(shared);
    void* library = open_library(loader, Binding::lazy);
    const auto get_platforms = reinterpret_cast<GetPlatforms>(
        library != nullptr ? find_symbol(library, "clGetPlatformIDs") : nullptr);
    std::uint32_t count = 0;
    if (get_platforms != nullptr)
      write_all(output, std::to_string(get_platforms(0, nullptr, &count)));
  });
  return static_cast<std::int32_t>(std::strtol(trial.output.c_str(), nullptr, 10));
}

}  // namespace clleak
