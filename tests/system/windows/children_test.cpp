// Every process of a run is in its report, or is a gap there.
#include <csignal>
#include <filesystem>

#include "tests/support/windows/launching.hpp"

using namespace test;

namespace {

const Words leaky = scenario("three_buffers");

// In the script, %app% leaks three buffers, and "%app% fixed" leaks none.
Words script(const Workspace& workspace, const std::string& text) {
  const auto native = [](const std::string& path) {
    return std::filesystem::path(path).make_preferred().string();
  };
  write_file(workspace / "run all.bat", "@echo off\nset clleak=" + native(CLLEAK) + "\nset app=" +
                                            native(leaky[0]) + " three_buffers\n" + text + "\n");
  return on_fake("", {"run all.bat"});
}

}  // namespace

TEST_CASE("the programs of a batch file are in one report") {
  const Workspace workspace;
  const Audited run =
      audit_in_own_console(workspace, script(workspace, "%app%\n%app% fixed\ncmd /c %app%"));
  CHECK(run.status == 23);
  CHECK(run.report["complete"] == true);
  CHECK(run.finding(Kind::leak, "buffer")["count"] == 6);
  check_no_findings(audit_in_own_console(workspace, script(workspace, "%app% fixed")));
}

TEST_CASE("a child with an environment of its own is followed") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("run_in_new_environment") + leaky));
  CHECK(run.report["complete"] == true);
  CHECK(site_mark(run.finding(Kind::leak, "buffer")) == "buffer");
}

TEST_CASE("a child that outlives the program is a gap, and runs on") {
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK, "--json=report.json"} +
                      on_fake("", scenario("start_and_leave") + scenario("leak_after_meeting")));
  REQUIRE(launcher.read_line() == "ready");
  CHECK(launcher.wait() == 0);
  CHECK(workspace.with_report(launcher.finish()).verdict() == "incomplete");
}

TEST_CASE("a child that cannot load the stand-in still runs, and is a gap") {
  const Workspace workspace;
  const Audited run = workspace.with_report(
      workspace.run(Words{install_in(workspace / "copy"), "--json=report.json"} +
                    on_fake("", scenario("spawn_out_of_reach") + Words{"echo", "it ran"})));
  CHECK(run.out == "it ran\n");
  CHECK(run.verdict() == "incomplete");
  CHECK_THAT(run.report["gaps"][0], Contains("cannot get into process") && Contains("echo.exe"));
}

TEST_CASE("a launcher inside a run hands its report to the outer one") {
  const Workspace workspace;
  const auto nested = [&](const std::string& text) {
    return audit_in_own_console(workspace, script(workspace, text + "\nexit /b 0"));
  };
  CHECK(nested("%clleak% -q %app%\n%app%").finding(Kind::leak, "buffer")["count"] == 6);
  write_file(workspace / "rules", "leak:three_buffers");
  check_no_findings(nested("%clleak% --suppressions rules %app%"));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("a killed launcher takes its program along, and its pid gives the report") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{CLLEAK} + on_fake("", scenario("die wait")));
  REQUIRE_FALSE(launcher.read_line().empty());
  ::kill(launcher.pid(), SIGKILL);
  CHECK(launcher.read_line().empty());
  const Audited run = workspace.report_on(launcher.pid());
  CHECK(run.report["complete"] == false);
  CHECK_THAT(run.report["gaps"].dump(), Contains("clleak itself, process "));
}
