#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("fail-on and error-exitcode decide the status") {
  const Way way = EITHER_WAY;
  CHECK(audit(way, scenario("three_buffers"), {"fail-on=never"}).status == 0);
  CHECK(audit(way, scenario("three_buffers"), {"error-exitcode=42"}).status == 42);
  const Words with_warning = on_fake("", scenario("leave_last_command read"));
  CHECK(audit(way, with_warning, {"fail-on=error"}).status == 0);
  CHECK(audit(way, with_warning, {"fail-on=warning"}).status == 23);
  CHECK(audit(way, scenario("no_context"), {"fail-on=never"}).status == 125);
}

TEST_CASE("leaks=recurring makes only one-off leaks notes") {
  const Way way = EITHER_WAY;
  const Audited once = audit(way, scenario("one_off_per_caller"), {"leaks=recurring"});
  check_clean(once);
  CHECK(once.finding(Kind::leak, "buffer")["severity"] == "note");
  CHECK(occurrences(once.err,
                    "\nnote: leak: 2 buffers (110 B) never released; see Session::buffer at ") ==
        1);
  CHECK_THAT(once.err, !Contains("  fix "));

  const Audited asked_for =
      audit(way, scenario("one_off_per_caller"), {"leaks=recurring", "fail-on=note"});
  CHECK(asked_for.status == 23);
  CHECK_THAT(asked_for.err, Contains("  fix "));
  const Audited shown =
      audit(way, scenario("one_off_per_caller"), {"leaks=recurring", "show-notes"});
  CHECK(shown.status == 0);
  CHECK_THAT(shown.err, Contains("  fix "));

  CHECK(audit(way, scenario("one_off_per_caller")).status == 23);
  CHECK(audit(way, scenario("one_off_per_caller"), {"leaks=recurring", "num-callers=1"}).status ==
        0);
  CHECK(audit(way, scenario("three_buffers"), {"leaks=recurring"}).status == 23);
}

TEST_CASE("leaks applies to a saved report, which otherwise keeps its own") {
  const Workspace workspace;
  const auto report = [&](const Words& options) {
    return workspace.run(Words{CLLEAK, "report", "report.json"} + options);
  };
  REQUIRE(workspace.audit(Way::launcher, scenario("one_off_per_caller")).status == 23);
  const Result excused = report({"--leaks", "recurring"});
  CHECK(excused.status == 0);
  CHECK_THAT(excused.err, Contains("note: leak: 2 buffers") && !Contains("warning"));

  REQUIRE(
      workspace.audit(Way::launcher, scenario("one_off_per_caller"), {"leaks=recurring"}).status ==
      0);
  CHECK(report({}).status == 0);
  CHECK(report({"--leaks", "all"}).status == 23);

  REQUIRE(workspace.audit(Way::launcher, scenario("three_buffers")).status == 23);
  CHECK(report({"--leaks", "recurring"}).status == 23);
}

TEST_CASE("an option that cannot apply to a saved report gets a warning") {
  const auto [name, value] = GENERATE(table<std::string, std::string>({{"max-in-flight", "5"},
                                                                       {"max-held-bytes", "1M"},
                                                                       {"on-misuse", "block"},
                                                                       {"live-warnings", "no"},
                                                                       {"python-lines", "all"}}));
  const Workspace workspace;
  const Audited run = workspace.audit(Way::launcher, scenario("three_buffers"));
  const std::string warning = "clleak: warning: --" + name + " has no effect on a saved report";
  const Result report = workspace.run({CLLEAK, "report", "--" + name, value, "report.json"});
  CHECK(report.status == 23);
  CHECK_THAT(report.err, StartsWith(warning) && EndsWith(run.err));
  CHECK_THAT(workspace.run({CLLEAK, "diff", "--" + name, value, "report.json", "report.json"}).err,
             Contains(warning));
  CHECK(workspace.run({CLLEAK, "report", "report.json"}, {{"CLLEAK_OPTIONS", name + "=" + value}})
            .err == run.err);
}

TEST_CASE("num-callers shortens stacks but keeps the site") {
  const Way way = EITHER_WAY;
  CHECK(audit(way, scenario("two_callers"), {"num-callers=2"})
            .finding(Kind::leak, "buffer")["stack"]
            .size() == 2);
  const Json leak =
      audit(way, scenario("wrappers_never_deleted"), {"num-callers=1"}).report["findings"][0];
  REQUIRE(leak["stack"].size() == 1);
  CHECK(mark_of(leak["stack"][0]) == "large");
}

TEST_CASE("log-file takes the text, with the pid and the host in its name") {
  const Workspace workspace;
  const Audited run =
      workspace.audit(EITHER_WAY, scenario("three_buffers"), {"log-file=%h.%p.100%%.log"});
  const std::string name =
      clleak::host_name() + ("." + run.report["processes"][0]["pid"].dump()) + ".100%.log";
  CHECK(run.err.empty());
  CHECK_THAT(clleak::read_file(workspace / name), Contains("error: leak:"));
}

TEST_CASE("a report to stdout follows the program's output in a file", "[linux]") {
  const Workspace workspace;
  const Result result = workspace.run(
      {"sh", "-c", R"("$@" > out.txt)", "sh", CLLEAK, "--json", "/dev/stdout", demo("vector_add")});
  CHECK(result.status == 0);
  CHECK_THAT(clleak::read_file(workspace / "out.txt"), StartsWith("1023 + 1023 = 2046\n{\n"));
}

TEST_CASE("quiet prints only when something is wrong") {
  const Way way = EITHER_WAY;
  CHECK(audit(way, scenario("three_buffers") + Words{"fixed"}, {"quiet"}).err.empty());
  CHECK_THAT(audit(way, scenario("three_buffers"), {"quiet"}).err, Contains("error: leak:"));
  CHECK_THAT(audit(way, scenario("no_context"), {"quiet"}).err, Contains("unaudited"));
}

TEST_CASE("colour is off in a pipe unless asked for") {
  const Way way = EITHER_WAY;
  CHECK_THAT(audit(way, scenario("three_buffers")).err, !Contains("\x1b["));
  CHECK_THAT(audit(way, scenario("three_buffers"), {"color=always"}).err, Contains("\x1b["));
}

TEST_CASE("the launcher reads CLLEAK_OPTIONS") {
  const Result result = Workspace().run(Words{CLLEAK} + scenario("three_buffers"),
                                        {{"CLLEAK_OPTIONS", "error-exitcode=9"}});
  CHECK(result.status == 9);
}

TEST_CASE("help, version and print-layer go to stdout") {
  const Workspace workspace;
  CHECK(workspace.run({CLLEAK, "--print-layer"}).out ==
        std::filesystem::canonical(LAYER).generic_string() + "\n");
  CHECK(workspace.run({CLLEAK, "--version"}).out == "clleak " CLLEAK_VERSION "\n");
  const Result help = workspace.run({CLLEAK, "--help"});
  CHECK(help.status == 0);
  CHECK_THAT(help.out, Contains("--fail-on error|warning|note|never"));
}

TEST_CASE("a saved report shows as it did after the run") {
  const Workspace workspace;
  const Audited run = workspace.audit(Way::launcher, scenario("two_callers"));
  const Result shown = workspace.run({CLLEAK, "report", "report.json"});
  CHECK(shown.err == run.err);
  CHECK(shown.status == 23);
}
