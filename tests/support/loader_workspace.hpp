#pragma once

#include <filesystem>

#include "tests/support/audit.hpp"

namespace test {

// A workspace with the programs of tests/loaders, on the fake driver. Their own folder has a loader
// without layers under each of its names.
class LoaderWorkspace : public Workspace {
 public:
  static std::string built(const std::string& name) { return BUILD_DIR "/tests/loaders/" + name; }

  LoaderWorkspace() {
    for (const char* name : {"libOpenCL.so.1", "libOpenCL-0a1b2c3d.so.1", "libVendor.so.1"})
      add_loader("own", name, name);
  }

  // Returns its path.
  std::string add_loader(const std::string& folder, const std::string& name = "libOpenCL.so.1",
                         const std::string& original = "libOpenCL.so.1") const {
    std::filesystem::create_directories(*this / folder);
    std::string path = *this / folder + "/" + name;
    std::filesystem::copy_file(built(original), path);
    return path;
  }

  // The command that runs that program or plug-in from here.
  [[nodiscard]] Words user(const std::string& name, const std::string& words = "") const {
    std::filesystem::copy_file(built(name), *this / name,
                               std::filesystem::copy_options::skip_existing);
    if (name.ends_with("plug_in")) return {built("host"), *this / name, words};
    return {*this / name, words};
  }

  // Beyond what a test sets, a program gets the system's loader, whichever one the run is testing.
  static Environment with(Environment environment = {}) {
    environment.insert(
        {{"OCL_ICD_VENDORS", fake_vendors}, {"LD_LIBRARY_PATH", ""}, {"LOADER", "libOpenCL.so.1"}});
    return environment;
  }
};

}  // namespace test
