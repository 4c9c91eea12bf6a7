#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

void check_problem(const Workspace& workspace, const Environment& environment,
                   const std::string& cause, const std::string& fix) {
  const Result result = workspace.run({CLLEAK, "doctor"}, environment);
  CHECK(result.status == 125);
  CHECK_THAT(result.out, Contains(cause) && Contains(fix) && !Contains("works here"));
}

}  // namespace

TEST_CASE("doctor names the loader, the platform and the layer") {
  const Workspace workspace;
  const Result result = workspace.run(on_fake("", {CLLEAK, "doctor"}));
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Contains("libOpenCL") && Contains("platform fake (OpenCL 1.2 fake)") &&
                             Contains("libclleak_layer.so loads") &&
                             Contains("it audited 1 context"));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("doctor says why there is no platform") {
  const Workspace workspace;
  check_problem(workspace, {{"OCL_ICD_VENDORS", workspace.path()}},
                "no platform in " + workspace.path(), "Install a driver");
  write_file(workspace / "gone.icd", "libgone.so\n");
  check_problem(workspace, {{"OCL_ICD_VENDORS", workspace.path()}},
                "gone.icd: libgone.so: cannot open", "Repair");
}

TEST_CASE("doctor knows a loader that is broken, bypassed or has no layers", "[plain-build]") {
  const Workspace workspace;
  const Environment own_loader = {{"LD_LIBRARY_PATH", workspace.path()}};
  const std::string old_loader = program("libloader_without_layers.so");
  std::filesystem::copy_file(old_loader, workspace / "libOpenCL.so.1");
  check_problem(workspace, own_loader, "does not support layers", "ocl-icd 2.3 or later");
  write_file(workspace / "libOpenCL.so.1", "");
  check_problem(workspace, own_loader, "there is no ICD loader", "Install");
  check_problem(workspace, {{"LD_PRELOAD", old_loader}}, "takes OpenCL calls before", "LD_PRELOAD");
}

TEST_CASE("doctor survives a driver that ends the process") {
  check_problem(Workspace(),
                {{"OCL_ICD_VENDORS", BUILD_DIR "/tests/fake_driver/vendors"},
                 {"FAKE_DRIVER", "no-such-key=1"}},
                "exited with status 4", "clinfo");
}
