#include "tools/cli/platform/linux/loaders/heap_preload.hpp"

#include <algorithm>
#include <stdexcept>

#include "common/heap/sanitizers.hpp"
#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"
#include "tools/cli/platform/linux/loaders/program_loader.hpp"
#include "tools/cli/platform/linux/loaders/search_variables.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {
namespace {

bool has_sanitizer(const std::string& program) {
  std::vector<LinkedLibrary> modules = linked_libraries(program, environment_without({}));
  modules.push_back({program, program});
  return std::ranges::any_of(modules, [](const LinkedLibrary& module) {
    const ElfFile file(module.path);
    return std::ranges::any_of(heap::sanitizer_symbols,
                               [&](const char* symbol) { return file.exports(symbol); });
  });
}

}  // namespace

HeapPreload plan_heap_preload(const std::string& program, const std::string& interposer) {
  if (!is_readable(interposer)) throw_system_error("--heap: cannot find " + interposer);
  if (interposer.find(' ') != std::string::npos) {
    throw std::runtime_error("--heap: LD_PRELOAD cannot hold the space in " + interposer +
                             "; move clleak elsewhere");
  }
  const auto warning = [&](const std::string& why) {
    return "--heap cannot sample " + program + ", since " + why;
  };
  if (has_sanitizer(program)) return {"", warning("it runs under a sanitizer")};
  // Such a program may still start others.
  const ElfFile file(program);
  if (file.machine() != 0 && !file.is_dynamic_program())
    return {interposer, warning("it is linked statically")};
  return {interposer, file.exports("malloc") ? warning("it has a malloc of its own") : ""};
}

// First, so that it also stands in front of an allocator that the user preloads.
void HeapPreload::apply_to(std::vector<std::string>& environment) const {
  if (!interposer.empty())
    set_preloads(environment, joined_lists(interposer, value_in(environment, preload_variable)));
}

}  // namespace clleak
