#include "tools/cli/run/environment.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"

namespace clleak {

std::string layer_list(const std::string& layer, const std::string& existing) {
  using std::filesystem::path;
  std::string list = layer;
  for (const std::string& entry : split(existing, ':')) {
    if (!entry.empty() && path(entry).filename() != path(layer).filename()) list += ":" + entry;
  }
  return list;
}

std::vector<std::string> program_environment(const std::string& layer,
                                             const std::string& run_folder,
                                             const Options& options) {
  if (run_folder.empty()) return environment_without({});
  std::vector<std::string> environment = environment_without(
      {layers_variable, run_layers_variable, run_folder_variable, options_variable});
  const auto set = [&](const char* name, const std::string& value) {
    environment.push_back(fmt::format("{}={}", name, value));
  };
  const std::string layers = layer_list(layer, environment_variable(layers_variable));
  set(layers_variable, layers);
  set(run_layers_variable, layers);
  set(run_folder_variable, run_folder);
  // The options that the layer needs; the wrapper acts on the rest.
  std::string for_layer =
      fmt::format("num-callers={}:live-warnings={}", options.num_callers, options.live_warnings);
  if (options.on_misuse != OnMisuse::forward) {
    for_layer += options.on_misuse == OnMisuse::block ? ":on-misuse=block" : ":on-misuse=abort";
  }
  if (options.python_lines == PythonLines::all) for_layer += ":python-lines=all";
  if (options.max_in_flight) for_layer += fmt::format(":max-in-flight={}", *options.max_in_flight);
  if (options.max_held_bytes)
    for_layer += fmt::format(":max-held-bytes={}", *options.max_held_bytes);
  set(options_variable, for_layer);

  // Otherwise the Khronos loader refuses the releases in destructors that run after its own.
  const char* keep_loader = "OCL_ICD_FORCE_LEGACY_TERMINATION";
  if (std::getenv(keep_loader) == nullptr) set(keep_loader, "1");
  return environment;
}

}  // namespace clleak
