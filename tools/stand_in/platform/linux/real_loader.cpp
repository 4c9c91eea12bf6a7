#include "tools/stand_in/real_loader.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <vector>

#include "common/options/options_variable.hpp"
#include "common/platform/linux/dynamic_linker.hpp"
#include "common/platform/linux/library_search.hpp"
#include "common/platform/linux/rebinding.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/stand_in/names.hpp"
#include "common/text/strings.hpp"
#include "tools/stand_in/platform/linux/loading.hpp"

// By this export one stand-in knows another.
extern "C" __attribute__((visibility("default"))) void clleak_stand_in() {}

namespace clleak::stand_in {
namespace {

using Paths = std::vector<std::string>;

struct Request {
  std::string own_path;
  std::optional<Paths> candidates;  // none if the stand-in was only preloaded
};

const Request* request = nullptr;  // never destroyed, since OpenCL may be first used during exit

std::string loaded_name() { return module_name_at(&request); }

// A program that finds no libOpenCL.so goes on to the other name. Here its dlopen has succeeded
// already, so the stand-in goes on for it.
Paths candidates_for(const std::string& name, const void* requester) {
  Paths paths = library_candidates(name, requester);
  if (name != loader_name) {
    const Paths more = library_candidates(loader_name, requester);
    paths.insert(paths.end(), more.begin(), more.end());
  }
  return paths;
}

// What a preloaded stand-in is hiding, such as a renamed loader. Libraries that were preloaded
// before it get their calls first, and may be what is calling it.
std::optional<std::string> hidden_library() {
  const std::vector<LoadedModule> modules = loaded_modules();
  for (auto module = std::ranges::find(modules, loaded_name(), &LoadedModule::name);
       module != modules.end(); ++module) {
    if (void* entry = outside_stand_ins(find_symbol_from(module->name, "clGetPlatformIDs")))
      return module_name_at(entry);
  }
  return {};
}

Paths candidates() {
  const std::string chosen =
      parse_options_variable(environment_variable(options_variable)).options.loader;
  if (!chosen.empty()) return {std::filesystem::absolute(chosen)};
  if (request != nullptr && request->candidates) return *request->candidates;
  if (const std::optional<std::string> hidden = hidden_library()) return {*hidden};
  for (const char* name : {loader_name, loader_link_name}) {
    if (const void* requester = module_that_needs(name)) return candidates_for(name, requester);
  }
  const void* caller = calling_module();
  return candidates_for(loader_name, caller != nullptr ? caller : &request);
}

}  // namespace

void note_request() {
  auto* noted = new Request{own_path(), {}};
  const std::string name = std::filesystem::path(noted->own_path).filename();
  const void* requester = module_that_needs(name);
  if (requester == nullptr) requester = calling_module();
  if (requester != nullptr) noted->candidates = candidates_for(name, requester);
  request = noted;
}

std::string own_path() {
  return request != nullptr ? request->own_path : std::filesystem::absolute(loaded_name()).string();
}

void show_other_exports() {
  // If only a plug-in sees the stand-in, a global library would take that plug-in's calls.
  if (module_that_needs(last_part_of(own_path())) != nullptr &&
      is_visible_to_program(stand_in_mark))
    open_library(module_name_at(find_symbol(open_real_loader(), "clGetPlatformIDs")),
                 Binding::global);
}

void* open_real_loader() {
  for (const std::string& path : candidates()) {
    void* library = open_library(path, Binding::lazy);
    if (library == nullptr) throw std::runtime_error(library_error());
    void* entry = find_symbol(library, "clGetPlatformIDs");
    if (entry == nullptr) throw std::runtime_error(path + " has no clGetPlatformIDs");
    if (outside_stand_ins(entry) != nullptr) return library;
  }
  throw std::runtime_error("there is no ICD loader for the stand-in to call; try --loader FILE");
}

void* real_function(void* loader, const char* name) {
  return outside_stand_ins(find_symbol(loader, name));
}

// A vendor's library may call its own exports. Those calls are not the program's.
void prepare_real_loader(void* function) { bind_to_own_functions(function, "cl"); }

void* outside_stand_ins(void* function) {
  const std::string module = module_name_at(function);
  const void* mark = module.empty() ? nullptr : find_symbol_from(module, stand_in_mark);
  return mark != nullptr && module_name_at(mark) == module ? nullptr : function;
}

}  // namespace clleak::stand_in
