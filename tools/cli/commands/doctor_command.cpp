// clleak doctor: which loader and platforms, and does the layer load.
#include <fmt/core.h>

#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/installation.hpp"
#include "tools/cli/doctor/examination.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/outputs.hpp"
#include "tools/cli/output/painter.hpp"
#include "tools/cli/run/environment.hpp"
#include "tools/cli/run/run_folder.hpp"

namespace clleak {
namespace {

struct Problem {
  std::string what;
  std::string fix;
};

std::optional<Problem> diagnose(const Examination& found, const std::vector<Snapshot>& audited) {
  const std::string get_a_loader =
      "ocl-icd 2.3 or later (Debian: ocl-icd-libopencl1), or Khronos' loader";
  if (!found.death.empty()) {
    return Problem{
        "a small OpenCL program " + found.death,
        "See whether clinfo does the same. If so, remove that driver's .icd file or update it."};
  }
  if (found.loader_path.empty())
    return Problem{"there is no ICD loader: " + found.loader_error,
                   "Install " + get_a_loader + "."};
  if (!found.preloaded.empty() && found.preloaded != found.loader_path) {
    return Problem{found.preloaded + " takes OpenCL calls before the loader sees them",
                   "Take it out of LD_PRELOAD, and use its driver through an .icd file."};
  }
  if (!found.layer_error.empty())
    return Problem{"the layer cannot be loaded: " + found.layer_error,
                   "Install what it lacks, or build clleak on this system."};
  if (found.platforms.empty()) {
    return Problem{
        "the loader found no platform in " + found.vendors,
        found.driver_errors.empty()
            ? "Install a driver (Debian, for the CPU: pocl-opencl-icd), or point OCL_ICD_VENDORS "
              "at one."
            : "Repair a driver above, or install another (Debian, for the CPU: pocl-opencl-icd)."};
  }
  if (audited.empty()) {
    const bool knows_layers =
        read_file(found.loader_path).find(layers_variable) != std::string::npos;
    return Problem{
        knows_layers ? "the loader did not start the layer" : "this loader does not support layers",
        knows_layers ? "Run again with OCL_ICD_DEBUG=15 or OCL_ICD_ENABLE_TRACE=1 to see why."
                     : "Put the folder of " + get_a_loader + " first in LD_LIBRARY_PATH."};
  }
  if (!audited.front().missing_ledger.empty())
    return Problem{audited.front().missing_ledger,
                   "Set TMPDIR to a folder with a few megabytes free."};
  if (found.contexts == 0)
    return Problem{"no platform could create a context",
                   "Check with clinfo that a device is available to this user."};
  if (!audited.front().audited)
    return Problem{"the layer started, but saw no call",
                   "Take other layers out of OPENCL_LAYERS, and try again."};
  return {};
}

}  // namespace

int doctor_command(const CommandLine& line) {
  const std::string layer = layer_path();
  RunFolder folder;
  if (folder.path().empty()) throw std::runtime_error(folder.problem());
  const Examination found = examine(program_environment(layer, folder.path(), line.options), layer);
  const std::vector<Snapshot> audited = folder.collect();
  folder.discard_reported();

  const Painter painter = painter_for(line.options.color, is_terminal(standard_output));
  std::string text = "clleak " CLLEAK_VERSION "\n";
  const auto row = [&](const char* label, const std::string& value) {
    text += fmt::format("  {} {}\n", painter.paint(fmt::format("{:<8}", label), faint),
                        painter.paint(value));
  };
  row("loader", found.loader_path.empty()
                    ? "none"
                    : (found.loader_name.empty() ? "an unknown one" : found.loader_name) + " at " +
                          found.loader_path);
  for (const Examination::Platform& platform : found.platforms) {
    row("platform", platform.name);
    row("", platform.devices.empty() ? "no device" : listed(platform.devices));
  }
  for (const std::string& error : found.driver_errors) row("driver", error);
  row("layer", layer + (audited.empty() ? " did not start" : " loads"));

  const std::optional<Problem> problem = diagnose(found, audited);
  if (problem) {
    text += "\n" + painter.paint("problem: ", style_of(Severity::error)) +
            painter.paint(problem->what, strong) + "\n";
    row("fix", problem->fix);
  } else {
    text += "\nclleak works here: it audited " + counted(found.contexts, "context") +
            " in a small test.\n";
  }
  print(text);
  return problem ? status_clleak_failed : 0;
}

}  // namespace clleak
