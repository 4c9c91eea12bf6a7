// PDB files, and DWARF that is not in the executable.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

const std::string programs = BUILD_DIR "/tests/programs/";

Json stack_of_leak(const Audited& run) { return run.finding(Kind::leak, "buffer")["stack"]; }

void check_outer_frames(const Audited& run) {
  INFO(run.err);
  const Json stack = stack_of_leak(run);
  REQUIRE(stack.size() >= 2);
  const Json& reserve = stack[stack.size() - 2];
  CHECK(reserve["function"] == "gpu::reserve");
  CHECK(mark_of(reserve) == "reserve");
  CHECK(stack.back()["function"] == "main");
  CHECK(mark_of(stack.back()) == "main");
}

}  // namespace

TEST_CASE("a PDB file gives functions and lines, with either compiler's names") {
  const std::string abi = GENERATE("gnu", "msvc");
  CAPTURE(abi);
  check_outer_frames(audit(Way::launcher, on_fake("", {program("inlined_pdb_" + abi)})));
}

TEST_CASE("a debug file that the executable names is found beside it") {
  check_outer_frames(audit(Way::launcher, on_fake("", {program("symbols/inlined_linked")})));
}

TEST_CASE("a stripped executable gets its lines from --debug-dir, in the run or later") {
  const Workspace workspace;
  const Words command = on_fake("", {program("inlined_stripped")});
  const std::string option = "debug-dir=" + programs + "symbols";
  check_outer_frames(workspace.audit(Way::launcher, command, {option}));

  const Audited stripped = workspace.audit(Way::launcher, command);
  CHECK(stack_of_leak(stripped)[0]["line"] == 0);
  CHECK_THAT(stripped.err, Contains("where   inlined_stripped.exe+0x"));
  fs::rename(workspace / "report.json", workspace / "saved.json");
  check_outer_frames(workspace.report({"saved.json", "--" + option}));
}

TEST_CASE("an executable that was rebuilt before the report gets no wrong lines", "[layer-alone]") {
  const Workspace workspace;
  fs::copy_file(program("inlined_O2"), workspace / "app.exe");
  Subprocess process =
      workspace.start(on_fake("", {workspace / "app.exe"}), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.finish().status == 0);
  fs::remove(workspace / "app.exe");
  fs::copy_file(program("inlined_O0"), workspace / "app.exe");
  CHECK(stack_of_leak(workspace.report_on(process.pid()))[0]["line"] == 0);
}
