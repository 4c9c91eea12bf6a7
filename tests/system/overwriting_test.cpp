// No result is lost because another output has the same file.
#include <filesystem>

#include "tests/support/audit.hpp"

using clleak::read_file;
using namespace test;

namespace {

struct WithSavedReports : Workspace {
  WithSavedReports() {
    REQUIRE(
        run(Words{CLLEAK, "--json=leak.json"} + on_fake("", scenario("three_buffers"))).status ==
        23);
    REQUIRE(run(Words{CLLEAK, "--json=ok.json"} + on_fake("", scenario("three_buffers fixed")))
                .status == 0);
    // Windows lets only administrators make a symbolic link.
    if (on_linux) {
      std::filesystem::create_symlink("leak.json", *this / "link.json");
    } else {
      std::filesystem::create_hard_link(*this / "leak.json", *this / "link.json");
    }
  }
  [[nodiscard]] std::string contents() const {
    return read_file(*this / "leak.json") + read_file(*this / "ok.json");
  }
};

std::string in_shell(const std::string& words) { return "'" + program("scenarios") + "' " + words; }

Result run_alone(const Workspace& workspace, const Words& command, const std::string& options) {
  return workspace.run(
      command,
      {{"OPENCL_LAYERS", LAYER}, {"CLLEAK_OPTIONS", options}, {"OCL_ICD_VENDORS", fake_vendors}});
}

}  // namespace

TEST_CASE("an output that is also an input is refused, and nothing is written") {
  const WithSavedReports workspace;
  const std::string before = workspace.contents();
  for (const Words& words : {Words{"report", "leak.json", "--html=leak.json"},
                             {"report", "ok.json", "leak.json", "--sarif=./leak.json"},
                             {"report", "leak.json", "--log-file=link.json"},
                             {"report", "link.json", "--gen-suppressions=leak.json"},
                             {"report", "leak.json", "--baseline=leak.json", "--json=leak.json"},
                             {"diff", "ok.json", "leak.json", "--html=leak.json"},
                             {"diff", "ok.json", "leak.json", "--json=ok.json"},
                             {"diff", "leak.json", "leak.json", "--json=leak.json"}}) {
    CAPTURE(words);
    const Result run = workspace.run(Words{CLLEAK} + words);
    CHECK(run.status == 125);
    CHECK_THAT(run.err, Contains("name the same file"));
    CHECK(workspace.contents() == before);
  }
}

TEST_CASE("no output may be the program") {
  const Workspace workspace;
  write_file(workspace / "app", "#!/bin/sh\n");
  std::filesystem::permissions(workspace / "app", std::filesystem::perms::owner_all);
  CHECK_THAT(workspace.run({CLLEAK, "--json=app", "./app"}).err,
             Contains("the program and --json name the same file"));
  CHECK(read_file(workspace / "app") == "#!/bin/sh\n");
}

TEST_CASE("JSON replaces a report that it was read from, whole or not at all", "[linux]") {
  const WithSavedReports workspace;
  const std::string before = workspace.contents();
  const Words merge = {CLLEAK, "report", "leak.json", "ok.json", "--json=link.json"};
  const Result cut_short =
      workspace.run(Words{"sh", "-c", R"(ulimit -f 1; exec "$@")", "sh"} + merge);
  CHECK_THAT(cut_short.err, Contains("cannot write link.json: File too large"));
  CHECK(workspace.contents() == before);

  using std::filesystem::perms;
  const perms mode = perms::owner_read | perms::owner_write | perms::group_read;
  std::filesystem::permissions(workspace / "leak.json", mode);
  CHECK(workspace.run(merge).status == 23);
  CHECK(Json::parse(read_file(workspace / "leak.json"))["processes"].size() == 2);
  CHECK(std::filesystem::is_symlink(workspace / "link.json"));
  CHECK(std::filesystem::status(workspace / "leak.json").permissions() == mode);
  for (const std::string& file : clleak::entries_of(workspace.path()))
    CHECK_THAT(file, !Contains(".json."));
}

TEST_CASE("with no launcher, what other processes of the run wrote to a file is kept", "[linux]") {
  const std::string leaks = in_shell("three_buffers");
  const std::string clean = in_shell("three_buffers fixed");
  // The parent starts OpenCL before its children, or only after them.
  const Words commands =
      GENERATE_COPY(Words{"opencl", leaks, clean}, Words{leaks, clean, "opencl"});
  const Workspace workspace;
  const Audited run = workspace.with_report(run_alone(
      workspace, scenario("run_commands") + commands,
      "json=report.json:html=page.html:sarif=log.sarif:log-file=log.txt:gen-suppressions=rules"));
  CHECK(run.report["processes"].size() == 3);
  CHECK(run.verdict() == "findings");
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 3}});
  for (const char* file : {"page.html", "log.sarif", "log.txt", "rules"}) {
    CAPTURE(file);
    CHECK_THAT(read_file(workspace / file), Contains("3 buffers (384 B) never released"));
  }
  CHECK(Json::parse(read_file(workspace / "log.sarif"))["runs"].size() == 1);
  CHECK(occurrences(read_file(workspace / "log.txt"), "SUMMARY: ") == 3);
}

TEST_CASE("processes that end together all reach their file", "[linux]") {
  const Workspace workspace;
  const std::string children =
      "for i in 1 2 3 4 5 6; do " + in_shell("three_buffers") + " & done; wait";
  const Audited run = workspace.with_report(
      run_alone(workspace, scenario("run_commands opencl") + Words{children}, "json=report.json"));
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 18}});
}

TEST_CASE("a new run replaces the report of the last", "[linux]") {
  const Workspace workspace;
  const std::string script = in_shell("three_buffers; ") + in_shell("three_buffers fixed");
  const Audited run =
      workspace.with_report(run_alone(workspace, {"sh", "-c", script}, "json=report.json"));
  check_no_findings(run);
  CHECK(run.report["processes"].size() == 1);
}

TEST_CASE("a launcher keeps what another wrote to its file while its program ran") {
  const Workspace workspace;
  const Words launcher = {CLLEAK, "--json=report.json"};
  Subprocess slow = workspace.start(launcher + on_fake("", scenario("leak_after_meeting")));
  REQUIRE_FALSE(slow.read_line().empty());
  REQUIRE(workspace.run(launcher + on_fake("", scenario("kernel_outlives_program"))).status == 23);
  const Audited run = workspace.with_report(slow.finish());
  CHECK(run.report["processes"].size() == 2);
  CHECK(run.totals(Kind::leak).contains("kernel"));
  CHECK(run.totals(Kind::leak).contains("buffer"));
}
