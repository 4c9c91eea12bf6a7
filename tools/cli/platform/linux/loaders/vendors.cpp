#include "tools/cli/platform/linux/loaders/vendors.hpp"

#include "common/platform/files.hpp"
#include "common/platform/linux/trials.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {

Vendors vendors_of(const std::string& loader) {
  const ElfFile file(loader);
  for (const char* variable : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    const std::string path = environment_variable(variable);
    if (!path.empty() && file.contains(variable)) return {path, variable};
  }
  for (const char* end : {"/OpenCL/vendors", "/OpenCL/vendors/"}) {
    if (const std::string path = file.string_ending_in(end); path.starts_with('/'))
      return {path, {}};
  }
  return {system_vendors, {}};
}

std::vector<std::string> driver_listings(const std::string& vendors) {
  std::vector<std::string> files =
      vendors.ends_with(".icd") ? std::vector{vendors} : entries_of(vendors);
  std::erase_if(files, [](const std::string& file) { return !file.ends_with(".icd"); });
  return files;
}

std::string driver_in(const std::string& listing) {
  constexpr std::size_t longest_path = 4096;
  return std::string(trimmed(read_file(listing)).substr(0, longest_path));
}

void load_libraries(const std::vector<std::string>& libraries) {
  // One that needs the program's own symbols fails to load, and is left out.
  for (const std::string& library : libraries) open_library(library, Binding::global);
}

std::vector<Driver> try_drivers(const std::string& vendors,
                                const std::vector<std::string>& beside) {
  constexpr unsigned seconds_allowed = 60;
  std::vector<Driver> drivers;
  for (const std::string& file : driver_listings(vendors)) {
    const TrialResult trial =
        try_in_child(environment_without({}), seconds_allowed, [&](int output) {
          load_libraries(beside);
          write_all(output, fault_of(driver_in(file)));
        });
    drivers.push_back({file, trial.failure.empty() ? trial.output : "it " + trial.failure});
  }
  return drivers;
}

}  // namespace clleak
