#include "tools/cli/doctor/diagnosis.hpp"

#include <this_system/traits.hpp>

namespace clleak {

std::optional<Problem> diagnose(const Examination& found, const std::vector<Snapshot>& audited) {
  if (!found.death.empty()) {
    return Problem{"a small OpenCL program " + found.death, fix_for_deadly_driver};
  }
  if (found.loader_path.empty())
    return Problem{"there is no ICD loader: " + found.loader_error, fix_for_no_loader};
  if (!found.layer_error.empty())
    return Problem{"the layer cannot be loaded: " + found.layer_error,
                   "Install what it lacks, or build clleak on this system."};
  if (found.platforms.empty()) return no_platform(found.loader_path);
  if (audited.empty()) {
    return Problem{"the layer did not start",
                   "See what clleak said above, or run again with OCL_ICD_DEBUG=15 or "
                   "OCL_ICD_ENABLE_TRACE=1."};
  }
  if (!audited.front().missing_ledger.empty())
    return Problem{audited.front().missing_ledger, std::string("Set ") +
                                                       this_system::temporary_variable +
                                                       " to a folder with a few megabytes free."};
  if (found.contexts == 0)
    return Problem{"no platform could create a context",
                   "Check with clinfo that a device is available to this user."};
  if (!audited.front().audited)
    return Problem{"the layer started, but saw no call",
                   "Take other layers out of OPENCL_LAYERS, and try again."};
  return {};
}

}  // namespace clleak
