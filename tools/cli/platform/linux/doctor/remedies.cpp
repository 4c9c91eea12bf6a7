#include "tools/cli/doctor/remedies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/platform/linux/loaders/neighbours.hpp"
#include "tools/cli/platform/linux/loaders/vendors.hpp"

namespace clleak {
namespace {

bool any_works(const std::vector<Driver>& drivers) {
  return std::ranges::any_of(drivers, [](const Driver& driver) { return driver.fault.empty(); });
}

std::string fix_for_no_platform(const Vendors& vendors, const std::vector<Driver>& drivers) {
  if (any_works(drivers)) {
    // NVIDIA's loader joins the folder and the file's name with nothing in between.
    if (!vendors.variable.empty() && !vendors.path.ends_with('/')) {
      return fmt::format(
          "This loader needs a folder with a final slash: set {}={}/", vendors.variable,
          vendors.path.ends_with(".icd") ? vendors.path.substr(0, vendors.path.rfind('/'))
                                         : vendors.path);
    }
    return "A driver there works, but this loader did not take it. See whether clinfo finds it.";
  }
  if (!drivers.empty())
    return "Repair a driver above, or install another (Debian, for the CPU: pocl-opencl-icd).";
  if (any_works(try_drivers(system_vendors))) {
    return fmt::format(
        "Install a driver there, or use those of the system: set OCL_ICD_VENDORS={}/",
        system_vendors);
  }
  return "Install a driver (Debian, for the CPU: pocl-opencl-icd), or point OCL_ICD_VENDORS at its "
         "folder.";
}

}  // namespace

const char* const fix_for_no_loader =
    "Install your driver's, or the system's (Debian: ocl-icd-libopencl1).";
const char* const fix_for_deadly_driver =
    "See whether clinfo does the same. If so, remove that driver's .icd file or update it.";

Problem no_platform(const std::string& loader) {
  const Vendors vendors = vendors_of(loader);
  std::vector<Driver> drivers = try_drivers(vendors.path);
  std::string fix = fix_for_no_platform(vendors, drivers);
  return {"the loader found no platform in " + vendors.path, std::move(fix), std::move(drivers)};
}

std::optional<Problem> diagnose_clash(const std::string& loader, const std::string& program) {
  const std::vector<std::string> libraries = libraries_beside_drivers(program);
  if (libraries.empty()) return {};
  std::vector<Driver> clashing = try_drivers(vendors_of(loader).path, libraries);
  std::erase_if(clashing, [](const Driver& driver) {
    return driver.fault.empty() || !any_works(try_drivers(driver.listed_in));
  });
  if (clashing.empty()) return {};
  return Problem{"a driver works by itself, but does not load beside this program's libraries",
                 "Give the program the driver's version of the library that they share, with "
                 "LD_PRELOAD or LD_LIBRARY_PATH.",
                 std::move(clashing)};
}

}  // namespace clleak
