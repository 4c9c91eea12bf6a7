#pragma once

#include <filesystem>

#include "tests/support/audit.hpp"

namespace test {

// Copies the product there, and returns the path of its clleak.exe.
inline std::string install_in(const std::string& folder) {
  namespace fs = std::filesystem;
  fs::create_directories(folder);
  for (const std::string part : {"/bin", "/lib"})
    fs::copy(BUILD_DIR + part, folder + part, fs::copy_options::recursive);
  return folder + "/bin/clleak.exe";
}

// A Ctrl-C there does not reach the test, and the children of a batch file share its streams.
inline Audited audit_in_own_console(const Workspace& workspace, const Words& command) {
  const Words launcher = {CLLEAK, "--json=report.json"};
  return workspace.with_report(workspace.start(launcher + command, {}, "own").finish());
}

}  // namespace test
