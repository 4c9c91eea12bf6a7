// How clleak.exe gets to a program, and leaves it as it was.
#include <filesystem>

#include "tests/support/windows/launching.hpp"

using clleak::read_file;
using namespace test;
namespace fs = std::filesystem;

namespace {

const std::string systems_loader = "C:/windows/system32/OpenCL.dll";
const std::string odd_folder = "Мои файлы 世界";

}  // namespace

TEST_CASE("arguments reach the program as they were typed") {
  const Workspace workspace;
  const Words command = on_fake("", scenario("print_command_line")) +
                        Words{"", "two words", R"(a"b)", R"(C:\a folder\)", "*", "--json", "世界"};
  const std::string bare = workspace.run(command).out;
  CHECK_THAT(bare, Contains(R"("C:\a folder\\" * --json 世界)"));
  CHECK(workspace.audit(Way::launcher, command).out == bare);

  // No list of words would give this line back.
  const std::string odd = R"(print_command_line  "a"b   "" c\)";
  write_file(workspace / "run.bat", "@" + fs::path(CLLEAK).make_preferred().string() + " " +
                                        program("scenarios") + " " + odd + ">out.txt");
  REQUIRE(workspace.start(on_fake("", {"cmd", "/c", "run.bat"}), {}, "own").finish().status == 0);
  CHECK(read_file(workspace / "out.txt") == odd);
}

TEST_CASE("paths may have spaces, a drive letter and any script") {
  const Workspace workspace;
  const std::string folder = fs::path(workspace / odd_folder).make_preferred().string();
  const std::string clleak = install_in(folder);
  fs::copy_file(program("scenarios"), folder + "\\приложение.exe");
  const Words command = on_fake("", {folder + "\\приложение", "three_buffers"});
  const Environment with_temporary = {{"TMP", folder}};

  const Audited run = workspace.with_report(workspace.run(
      Words{clleak, "--json", "report.json", "--gen-suppressions", folder + "\\правила"} + command,
      with_temporary));
  const Json site = site_of(run.finding(Kind::leak, "buffer"));
  CHECK(site["module"] == "приложение.exe");
  CHECK(mark_of(site) == "buffer");
  CHECK(run.report["complete"] == true);

  const std::string options = "suppressions=" + folder + "\\правила:html=" + folder + "\\页.html";
  CHECK(workspace.run(Words{clleak} + command, {{"CLLEAK_OPTIONS", options}}).status == 0);
  CHECK_THAT(read_file(folder + "\\页.html"), Contains("</html>"));
}

TEST_CASE("a program's own loader is followed, linked or opened by its full path") {
  const Workspace workspace;
  fs::copy_file(BUILD_DIR "/tests/loaders/without-layers/OpenCL.dll", workspace / "OpenCL.dll");
  fs::copy_file(program("first_build"), workspace / "app.exe");
  CHECK(workspace.audit(Way::launcher, on_fake("", {"./app", "own"})).kinds() == Kinds{Kind::leak});

  const Audited opened =
      audit(Way::launcher, on_fake("", scenario("open_loader") + Words{systems_loader}));
  CHECK(site_mark(opened.finding(Kind::leak, "context")) == "opened");
}

TEST_CASE("calls through a second loader are a gap") {
  const Workspace workspace;
  fs::copy_file(BUILD_DIR "/tests/loaders/without-layers/OpenCL.dll", workspace / "OpenCL-2.dll");
  const Audited run = workspace.audit(
      Way::launcher,
      on_fake("", scenario("open_loader") + Words{workspace / "OpenCL-2.dll", "second"}));
  CHECK(run.verdict() == "incomplete");
  CHECK_THAT(run.report["gaps"][0], Contains("OpenCL-2.dll"));
}

TEST_CASE("the last error is what it would have been") {
  const Words command = on_fake("", scenario("print_last_errors"));
  const std::string bare = Workspace().run(command).out;
  CHECK_THAT(bare, Contains("1234"));
  CHECK(audit(EITHER_WAY, command).out == bare);
}

TEST_CASE("what works only on Linux is refused before the program starts") {
  const Workspace workspace;
  const Words command = {"echo", "it ran"};
  for (const std::string option : {"heap", "debuginfod"}) {
    check_refused(workspace.run(Words{CLLEAK, "--" + option} + command), 125,
                  option + " works only on Linux");
    check_refused(workspace.run(Words{CLLEAK} + command, {{"CLLEAK_OPTIONS", option + "=1"}}), 125,
                  option + " works only on Linux");
  }
}

TEST_CASE("a 32-bit program is refused") {
  const Workspace workspace;
  std::string image = read_file(program("path/true"));
  const std::size_t header = image.find(std::string("PE\0\0", 4));
  image.replace(header + 4, 2, "\x4c\x01");   // the processor
  image.replace(header + 24, 2, "\x0b\x01");  // the layout of the rest
  image.replace(header + 232, 8, 8, '\0');    // in that layout, it has no .NET code
  write_file(workspace / "old.exe", image);
  check_refused(workspace.run({CLLEAK, "old.exe"}), 125, "old.exe is a 32-bit program");
}

TEST_CASE("a program that cannot start for lack of a DLL is told so") {
  const Workspace workspace;
  fs::copy_file(program("early_host"), workspace / "app.exe");
  const Audited run = workspace.audit(Way::launcher, {"./app"}, {}, {{"PATH", ""}});
  CHECK(run.verdict() == "unaudited");
  CHECK_THAT(run.err, Contains("a missing DLL"));
}

TEST_CASE("no part of the product can write to the registry") {
  for (const char* file : {CLLEAK, LAYER, STAND_IN "/" STAND_IN_NAME}) {
    const std::string image = read_file(file);
    REQUIRE(image.starts_with("MZ"));
    for (const char* function : {"RegSetValue", "RegSetKey", "RegCreateKey", "NtSetValueKey"})
      CHECK(occurrences(image, function) == 0);
  }
}

TEST_CASE("doctor names the loader, the platform and the layer, or says what is missing") {
  const Workspace workspace;
  const Result good = workspace.run(on_fake("", {CLLEAK, "doctor"}));
  CHECK(good.status == 0);
  CHECK_THAT(good.out,
             Contains("platform fake (OpenCL 1.2 fake)") && Contains("it audited 1 context"));
  const Result bad = workspace.run({CLLEAK, "doctor"}, {{"OCL_ICD_VENDORS", workspace / "none"}});
  CHECK(bad.status == 125);
  CHECK_THAT(bad.out, Contains("no platform") && Contains("Install your GPU's driver"));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("objects and commands that are shared with Direct3D are followed") {
  const Way way = EITHER_WAY;
  check_no_findings(audit(way, on_fake("", scenario("share_with_direct3d fixed"))));
  const Audited run = audit(way, on_fake("", scenario("share_with_direct3d")));
  CHECK(run.report["complete"] == true);
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 2}, {"image", 5}, {"event", 6}});
  for (const Json& leak : run.findings(Kind::leak))
    CHECK(site_mark(leak) == (leak["object"] == "event" ? "handed over" : "shared"));
}
