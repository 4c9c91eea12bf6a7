#include "tests/support/loader_workspace.hpp"

using namespace test;

namespace {

void check_problem(const Workspace& workspace, const Environment& environment,
                   const std::string& cause, const std::string& fix, const Words& arguments = {}) {
  const Result result = workspace.run(Words{CLLEAK, "doctor"} + arguments, environment);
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
  check_problem(workspace, {{"OCL_ICD_VENDORS", workspace / ""}},
                "no platform in " + workspace.path(), "Install a driver");
  write_file(workspace / "gone.icd", "libgone.so\n");
  check_problem(workspace, {{"OCL_ICD_VENDORS", workspace / ""}},
                "gone.icd: libgone.so: cannot open", "Repair");
}

TEST_CASE("doctor examines the loader that a program would get", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const auto doctor = [&](const Words& arguments) {
    const Result result =
        workspace.run(Words{CLLEAK, "doctor"} + arguments, LoaderWorkspace::with());
    CHECK(result.status == 0);
    return result.out;
  };
  CHECK_THAT(doctor({workspace.user("linked").front()}),
             !Contains("stand-in") && !Contains("own/"));
  for (const char* name : {"runpath", "opens"}) {
    CHECK_THAT(doctor({workspace.user(name).front()}), Contains("own/libOpenCL.so.1") &&
                                                           Contains("through the stand-in") &&
                                                           Contains("it audited 1 context"));
  }
  CHECK_THAT(doctor({"--preload", workspace.user("vendor").front()}),
             Contains("own/libVendor.so.1"));
  check_problem(workspace, LoaderWorkspace::with(), "DT_RPATH", "--preload",
                {workspace.user("rpath").front()});
  CHECK_THAT(workspace.run({CLLEAK, "doctor", "no-such-program"}).err, Contains("no-such-program"));
}

TEST_CASE("doctor does not blame a healthy driver that the loader passed over",
          "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const std::string no_slash = fake_vendors.substr(0, fake_vendors.size() - 1);
  check_problem(workspace, {{"LD_LIBRARY_PATH", "own"}, {"OCL_ICD_VENDORS", no_slash}},
                "fake.icd: it works", "set OCL_ICD_VENDORS=" + fake_vendors);

  // As conda's does, this loader reads a folder of its own.
  std::string loader = clleak::read_file(workspace / "own/libOpenCL.so.1");
  write_file(workspace / "own/libOpenCL.so.1",
             loader.replace(loader.find("/etc/OpenCL"), 4, "/own"));
  const Result result =
      workspace.run({"env", "-u", "OCL_ICD_VENDORS", "LD_LIBRARY_PATH=own", CLLEAK, "doctor"});
  CHECK_THAT(result.out, Contains("no platform in /own/OpenCL/vendors") &&
                             Contains("set OCL_ICD_VENDORS=/etc/OpenCL/vendors/") &&
                             !Contains("Repair"));
}

TEST_CASE("doctor knows a loader that is broken or bypassed", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const std::string vendor = workspace / "own/libVendor.so.1";
  check_problem(workspace, LoaderWorkspace::with({{"LD_PRELOAD", vendor}}),
                "takes OpenCL calls before", "--loader " + vendor);
  write_file(workspace / "own/libOpenCL.so.1", "");
  check_problem(workspace, {{"LD_LIBRARY_PATH", workspace / "own"}}, "there is no ICD loader",
                "Install");
}

TEST_CASE("a launcher for another machine does not hide the loader", "[plain-build][stand-in]") {
  const LoaderWorkspace workspace;
  const std::string launcher = workspace.user("opens").front();
  std::string content = clleak::read_file(launcher);
  content[18] = 3;  // the machine of i386 programs
  write_file(launcher, content);
  const Result result =
      workspace.run({CLLEAK, "doctor", launcher},
                    LoaderWorkspace::with({{"LD_LIBRARY_PATH", workspace / "own"}}));
  CHECK_THAT(result.out, Contains("through the stand-in") && Contains("clleak works here"));
}

TEST_CASE("doctor survives a driver that ends the process") {
  check_problem(Workspace(), {{"OCL_ICD_VENDORS", fake_vendors}, {"FAKE_DRIVER", "no-such-key=1"}},
                "exited with status 4", "clinfo");
}

TEST_CASE("a driver that cannot load beside the program's libraries is named", "[plain-build]") {
  const Workspace workspace;
  write_file(workspace / "choosy.icd", library("choosy_driver") + "\n");
  const Environment vendors = {{"OCL_ICD_VENDORS", workspace / ""}};
  const std::string clashing = program("with_older_library");
  check_problem(workspace, vendors, "does not load beside this program's libraries",
                "undefined symbol: only_in_newer", {clashing});
  CHECK_THAT(workspace.run({CLLEAK, "doctor", program("first_build")}, vendors).out,
             Contains("works here"));

  const Audited run = workspace.audit(Way::launcher, {clashing}, {}, vendors);
  CHECK(run.verdict() == "unaudited");
  CHECK_THAT(run.err, Contains("clGetPlatformIDs failed with CL_PLATFORM_NOT_FOUND_KHR (-1001)") &&
                          !Contains("--preload"));
}

TEST_CASE("an unaudited run says how the search for a platform or a device failed") {
  const Workspace workspace;
  const Audited no_device = workspace.audit(EITHER_WAY, scenario("finds_no_device"));
  CHECK_THAT(no_device.err, Contains("clGetDeviceIDs failed with CL_DEVICE_NOT_FOUND (-1)"));
  CHECK(no_device.report["processes"][0].contains("failed_search"));
  const Audited fallback = workspace.audit(Way::launcher, scenario("finds_no_device falls-back"));
  check_no_findings(fallback);
  CHECK_THAT(fallback.report.dump(), !Contains("clGetDeviceIDs"));

  // A program that another starts has the stand-in, which sees the call itself.
  const Environment none = {{"OCL_ICD_VENDORS", workspace / ""}};
  CHECK_THAT(
      workspace.audit(Way::launcher, Words{"env"} + scenario("finds_no_device"), {}, none).err,
      Contains("clGetPlatformIDs failed with CL_PLATFORM_NOT_FOUND_KHR (-1001).\n"));
  CHECK_THAT(workspace.audit(Way::launcher, {"true"}, {}, none).err, !Contains("clGetPlatformIDs"));
}
