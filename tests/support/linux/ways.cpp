#include "tests/support/ways.hpp"

#include <filesystem>

namespace test {

bool can_run_layer_alone() { return true; }

void choose_loader(const Workspace& workspace, Environment& environment) {
  const std::string loader = clleak::environment_variable("CLLEAK_TEST_LOADER");
  if (loader.empty()) return;
  std::error_code already_there;
  std::filesystem::create_directory(workspace / "loader");
  std::filesystem::create_symlink(std::filesystem::canonical(loader),
                                  workspace / "loader/libOpenCL.so.1", already_there);
  std::string folders = workspace / "loader";
  // With no launcher, this is what the manual tells the users of such a loader to add.
  if (environment.contains("OPENCL_LAYERS") &&
      occurrences(clleak::read_file(loader), "OPENCL_LAYERS") == 0) {
    folders = STAND_IN ":" + folders;
  }
  const std::string others = clleak::environment_variable("LD_LIBRARY_PATH");
  environment.emplace("LD_LIBRARY_PATH", folders + (others.empty() ? "" : ":" + others));
}

Result run_with_layer_alone(const Workspace& workspace, const Words& command,
                            const Environment& environment) {
  return workspace.run(command, environment);
}

Words behind_script(const Words& command) { return Words{"sh", "-c", "\"$@\"; :", "sh"} + command; }

Words with_stderr_in_stdout(const Words& command) {
  return Words{"sh", "-c", R"(exec "$@" 2>&1)", "sh"} + command;
}

}  // namespace test
