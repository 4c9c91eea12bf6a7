#include "tools/cli/platform/linux/loaders/stand_in_use.hpp"

#include <filesystem>
#include <stdexcept>

#include "common/platform/files.hpp"
#include "common/platform/linux/library_search.hpp"
#include "common/platform/processes.hpp"
#include "common/stand_in/names.hpp"
#include "tools/cli/platform/linux/loaders/program_loader.hpp"
#include "tools/cli/platform/linux/loaders/search_variables.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {
namespace {

std::string checked_loader(const std::string& path) {
  if (!is_readable(path)) throw_system_error("--loader: cannot read " + path);
  const auto refuse = [&](const std::string& why) {
    throw std::runtime_error("--loader: " + path + " " + why);
  };
  const ElfFile file(path);
  if (is_for_another_machine(path)) refuse("is built for another kind of machine");
  if (file.exports(stand_in_mark)) refuse("is clleak's stand-in; name the loader behind it");
  if (!file.exports("clGetPlatformIDs")) {
    refuse(file.exports("clGetExtensionFunctionAddress")
               ? "is a driver that needs a loader; list it in an .icd file instead"
               : "is no OpenCL library: it does not export clGetPlatformIDs");
  }
  return std::filesystem::absolute(path);
}

// A program that does not link a loader may open one, or start others that do, and there is no
// telling which. With no loader at all, the stand-in would make the program believe in one.
bool may_need_stand_in(const ProgramLoader& loader) {
  return !loader.path.empty() && !(loader.is_linked && supports_layers(loader.path));
}

}  // namespace

StandInUse plan_stand_in(const std::string& program, const std::string& folder,
                         const Options& options) {
  StandInUse use{folder, false, options.preload || !options.loader.empty(), {}, {}, {}};
  if (!options.loader.empty()) use.loader = checked_loader(options.loader);
  const ProgramLoader own = loader_of(program, folder);
  use.in_search_path = use.preloaded || may_need_stand_in(own);
  if (use.in_search_path) use.hidden = own.path;

  const std::string file = folder + "/" + loader_name;
  if (use.in_search_path && !is_readable(file))
    throw_system_error("cannot find the stand-in loader at " + file);
  if (use.preloaded && folder.find(' ') != std::string::npos)
    throw std::runtime_error("LD_PRELOAD cannot hold the space in " + file +
                             "; move clleak elsewhere");
  return use;
}

void StandInUse::apply_to(std::vector<std::string>& environment) const {
  if (in_search_path) {
    set_in(environment, library_path_variable,
           joined_lists(joined_lists(front_folder, folder), library_path_without(folder)));
  }
  if (!preloaded) return;
  std::string libraries = folder + "/" + loader_name;
  if (const std::string front = front_folder + "/" + loader_name;
      !front_folder.empty() && file_exists(front))
    libraries = joined_lists(front, libraries);
  // Last, so that the user's own preloads still get the calls first.
  set_preloads(environment, joined_lists(environment_variable(preload_variable), libraries));
}

}  // namespace clleak
