#include "tools/cli/platform/linux/loaders/obstacles.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/platform/processes.hpp"
#include "common/stand_in/names.hpp"
#include "tools/cli/platform/linux/loaders/program_loader.hpp"
#include "tools/cli/platform/linux/loaders/search_variables.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {
namespace {

std::optional<LinkedLibrary> first_with_opencl(const std::string& program,
                                               std::vector<std::string> environment) {
  for (const LinkedLibrary& library : linked_libraries(program, std::move(environment))) {
    if (ElfFile(library.path).exports("clGetPlatformIDs")) return library;
  }
  return {};
}

// Only a loader looks for that folder and then asks the drivers for that function.
bool has_old_loader_built_in(const std::string& program) {
  const ElfFile file(program);
  return file.contains("/etc/OpenCL/vendors") && file.contains("clIcdGetPlatformIDsKHR") &&
         !file.contains("clInitLayer");
}

}  // namespace

std::optional<Obstacle> find_obstacle(const std::string& program, const StandInUse& use) {
  if (std::filesystem::path(program).filename() == "oclgrind") {
    return Obstacle{"the oclgrind command takes OpenCL calls before the loader sees them",
                    "Leave it out, and pass --loader with the path of liboclgrind-rt.so."};
  }
  if (has_old_loader_built_in(program)) {
    return Obstacle{program + " has a loader without layers linked into it",
                    "No option reaches that. Link the program with a shared libOpenCL."};
  }
  std::vector<std::string> environment = environment_without({});
  use.apply_to(environment);
  const std::optional<LinkedLibrary> library = first_with_opencl(program, environment);
  if (!library || ElfFile(library->path).exports(stand_in_mark) || supports_layers(library->path))
    return {};

  const std::string& path = library->path;
  if (environment_variable(preload_variable).find(library->name) != std::string::npos) {
    return Obstacle{path + " takes OpenCL calls before the loader sees them",
                    fmt::format("Take it out of LD_PRELOAD, and pass --loader {}.", path)};
  }
  if (library->name == loader_name || library->name == loader_link_name) {
    return Obstacle{
        fmt::format("DT_RPATH gives {} the loader {}, which has no layers", program, path),
        "Pass --preload."};
  }
  return Obstacle{fmt::format("{} gets OpenCL from {}, which has no layers and is not named {}",
                              program, path, loader_name),
                  "Pass --preload."};
}

std::string linked_opencl_library(const std::string& program, const StandInUse& use) {
  std::vector<std::string> environment = environment_without({preload_variable});
  set_in(environment, library_path_variable, library_path_without(use.folder));
  const std::optional<LinkedLibrary> library = first_with_opencl(program, environment);
  return library ? library->path : "";
}

}  // namespace clleak
