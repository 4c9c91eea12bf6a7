#include "layer/process/start_outlook.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/linux/other_processes.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/threads.hpp"
#include "common/stand_in/names.hpp"
#include "common/text/strings.hpp"

namespace clleak::layer {
namespace {

// A loader with layers has the name of its variable in it.
bool would_start_layer(const void* loader) {
  return module_contains(loader, stand_in_mark) ||
         std::ranges::any_of(layer_variables, [&](const LayerVariable& list) {
           return !environment_variable(list.name).empty() && module_contains(loader, list.name);
         });
}

bool look_at_loaders() {
  const NoCancellation no_cancellation;
  bool has_loader = false;
  for (const LoadedModule& module : loaded_modules()) {
    const void* loader = find_symbol_from(module.name, "clGetPlatformIDs");
    if (loader != nullptr && would_start_layer(loader)) return true;
    has_loader = has_loader || loader != nullptr;
  }
  // A loader behind dlmopen is not among those, and would start another copy of the layer.
  return !has_loader && std::ranges::none_of(mappings_of("self"), [](const Mapping& mapping) {
    return last_part_of(mapping.file).starts_with("libOpenCL");
  });
}

}  // namespace

bool is_likely_to_be_started() {
  static std::atomic<std::uint64_t> loads_seen = 0;
  static std::atomic<bool> is_likely = false;
  if (const std::uint64_t loads = count_module_loads(); loads != loads_seen) {
    is_likely = look_at_loaders();
    loads_seen = loads;
  }
  return is_likely;
}

}  // namespace clleak::layer
