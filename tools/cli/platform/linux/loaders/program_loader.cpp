#include "tools/cli/platform/linux/loaders/program_loader.hpp"

#include <algorithm>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/linux/library_search.hpp"
#include "common/platform/linux/trials.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/stand_in/names.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/platform/linux/loaders/search_variables.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {
namespace {

// Each line is "name => path (address)", "path (address)" or "name => not found".
std::vector<LinkedLibrary> parse_trace(const std::string& trace) {
  constexpr std::string_view arrow = " => ";
  std::vector<LinkedLibrary> libraries;
  for (const std::string& line : split(trace, '\n')) {
    const std::size_t address = line.rfind(" (0x");
    if (address == std::string::npos) continue;
    const std::string text(trimmed(line.substr(0, address)));
    const std::size_t middle = text.find(arrow);
    libraries.push_back({text.substr(0, middle),
                         middle == std::string::npos ? text : text.substr(middle + arrow.size())});
  }
  return libraries;
}

std::string usual_loader_among(const std::vector<LinkedLibrary>& libraries) {
  for (const LinkedLibrary& library : libraries) {
    if (library.name == loader_name || library.name == loader_link_name) return library.path;
  }
  return {};
}

}  // namespace

std::vector<LinkedLibrary> linked_libraries(const std::string& program,
                                            std::vector<std::string> environment) {
  // The dynamic linker would run a static program, and would refuse a 32-bit one, though that may
  // start others. This executable links no OpenCL and so can stand for either.
  const bool traceable = ElfFile(program).is_dynamic_program() && !is_for_another_machine(program);
  for (const char* name : {"LD_AUDIT", "LD_DEBUG", "LD_WARN", "LD_VERBOSE"})
    unset_in(environment, name);
  set_in(environment, "LD_TRACE_LOADED_OBJECTS", "1");
  return parse_trace(output_of({dynamic_linker_path(), traceable ? program : this_executable()},
                               std::move(environment)));
}

ProgramLoader loader_of(const std::string& program, const std::string& stand_in_folder) {
  std::vector<std::string> environment = environment_without({preload_variable});
  set_in(environment, library_path_variable, library_path_without(stand_in_folder));
  if (std::string path = usual_loader_among(linked_libraries(program, environment)); !path.empty())
    return {std::move(path), true};
  for (const char* name : {loader_name, loader_link_name}) {
    set_in(environment, preload_variable, name);
    if (std::string path = usual_loader_among(linked_libraries(program, environment));
        !path.empty()) {
      return {std::move(path), false};
    }
  }
  return {};
}

bool supports_layers(const std::string& library) {
  const ElfFile file(library);
  return std::ranges::any_of(layer_variables,
                             [&](const LayerVariable& list) { return file.contains(list.name); });
}

}  // namespace clleak
