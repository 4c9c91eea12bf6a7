#include "tools/cli/run/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <this_system/traits.hpp>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/sandbox.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/loaders/environment_entries.hpp"

namespace clleak {

std::string layer_list(const std::string& layer, const std::string& existing) {
  using std::filesystem::path;
  std::string list = layer;
  for (const std::string& entry : split(existing, this_system::list_separator)) {
    if (!entry.empty() && path(entry).filename() != path(layer).filename())
      list += this_system::list_separator + entry;
  }
  return list;
}

std::vector<std::string> program_environment(const std::string& layer, const WayIn& way,
                                             const std::string& run_folder,
                                             const Options& options) {
  std::vector<std::string> environment = whole_environment();
  if (run_folder.empty()) return environment;
  const auto set = [&](const char* name, const std::string& value) {
    set_in(environment, name, value);
  };
  for (const auto& [name, whole_copy] : layer_variables) {
    const std::string layers = layer_list(layer, environment_variable(name));
    set(name, layers);
    set(whole_copy, layers);
  }
  way.apply_to(environment);
  set(run_folder_variable, run_folder);
  set(filters_variable, std::to_string(count_system_call_filters()));
  // The options that the layer needs; the launcher acts on the rest.
  std::string for_layer =
      fmt::format("num-callers={}:live-warnings={}", options.num_callers, options.live_warnings);
  if (options.on_misuse != OnMisuse::forward)
    for_layer += options.on_misuse == OnMisuse::block ? ":on-misuse=block" : ":on-misuse=abort";
  if (options.quarantine) for_layer += ":quarantine=1";
  if (options.heap) for_layer += ":heap=1";
  if (options.python_lines == PythonLines::all) for_layer += ":python-lines=all";
  if (options.java_lines != JavaLines::safe)
    for_layer += options.java_lines == JavaLines::all ? ":java-lines=all" : ":java-lines=no";
  if (options.break_at != 0) for_layer += fmt::format(":break-at={}", options.break_at);
  if (options.max_in_flight) for_layer += fmt::format(":max-in-flight={}", *options.max_in_flight);
  if (options.max_held_bytes)
    for_layer += fmt::format(":max-held-bytes={}", *options.max_held_bytes);
  set(options_variable, for_layer + way.options_of_stand_in());

  if (options.pytest) {
    const std::string folder = std::filesystem::path(layer).replace_filename("pytest").string();
    set("PYTHONPATH", joined_lists(environment_variable("PYTHONPATH"), folder));
    const std::string others = environment_variable("PYTEST_PLUGINS");
    set("PYTEST_PLUGINS", others + (others.empty() ? "" : ",") + "clleak_pytest");
  }

  const auto keeps_loader = [](const std::string& entry) {
    return sets_variable(entry, keep_loader_variable);
  };
  if (std::ranges::none_of(environment, keeps_loader)) set(keep_loader_variable, "1");
  return environment;
}

}  // namespace clleak
