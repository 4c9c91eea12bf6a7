// --baseline and clleak diff.
#include <filesystem>

#include "common/text/strings.hpp"
#include "tests/support/audit.hpp"

using namespace test;

namespace {

struct WithBaseline : Workspace {
  explicit WithBaseline(const Words& command, const Words& options = {}) {
    REQUIRE(audit(Way::launcher, command, options).status == 23);
    keep();
  }
  void keep() const { std::filesystem::rename(*this / "report.json", *this / "old.json"); }
  [[nodiscard]] Audited against(const Words& command, Way way = Way::launcher) const {
    return audit(way, command, {"baseline=old.json"});
  }
};

Words build(const std::string& which, const std::string& leaks) {
  return Words{program(which + "_build")} + clleak::split(leaks, ' ');
}

}  // namespace

TEST_CASE("a baseline accepts its findings after a rebuild that moves lines and addresses") {
  const WithBaseline workspace(build("first", "weights weights bias own"),
                               {GENERATE("num-callers=24", "num-callers=2")});
  const Audited run = workspace.against(build("second", "own bias weights"), EITHER_WAY);
  check_no_findings(run);
  CHECK(run.report["baseline"]["known"].size() == 2);
  CHECK(run.report["baseline"]["fixed"] == Json::array());
  CHECK_THAT(run.err, Contains("clean; 2 known from the baseline"));
}

TEST_CASE("a baseline does not hide a new caller, even if the total has fallen") {
  const Audited run = WithBaseline(build("first", "weights weights weights"))
                          .against(build("second", "weights bias"));
  CHECK(run.status == 23);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["change"] == "new");
  CHECK(leak["bytes"] == 10);
  CHECK(leak["figures"]["known"] == 1);
  CHECK(leak["stack"][1]["function"] == "bias");
}

TEST_CASE("a finding that has grown fails the run") {
  const Audited run =
      WithBaseline(build("first", "weights")).against(build("second", "weights weights"));
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["change"] == "grown");
  CHECK(leak["count"] == 2);
  CHECK(leak["figures"]["baseline"] == 1);
  CHECK_THAT(run.err, Contains("grown error: leak: 2 buffers"));
}

TEST_CASE("a backlog may vary by a quarter") {
  const WithBaseline workspace(scenario("bursts 12000"));
  check_no_findings(workspace.against(scenario("bursts 14000")));
  CHECK(workspace.against(scenario("bursts 16000")).finding(Kind::backlog, "queue")["change"] ==
        "grown");
}

TEST_CASE("a baseline works for stripped programs", "[linux]") {
  const Workspace workspace;
  const auto run = [&](const std::string& which, const std::string& leaks, const Words& options) {
    REQUIRE(workspace.run({"objcopy", "--strip-all", program(which + "_build"), "app"}).status ==
            0);
    return workspace.audit(Way::launcher, Words{"./app"} + clleak::split(leaks, ' '), options);
  };
  REQUIRE(run("first", "weights own", {}).status == 23);
  std::filesystem::rename(workspace / "report.json", workspace / "old.json");
  check_no_findings(run("second", "weights own", {"baseline=old.json"}));
  CHECK(run("second", "weights own bias", {"baseline=old.json"}).status == 23);
}

TEST_CASE("a report that was made against a baseline can be the next one") {
  const WithBaseline workspace(build("first", "weights"));
  REQUIRE(workspace.against(build("first", "weights bias")).status == 23);
  workspace.keep();
  check_no_findings(workspace.against(build("second", "weights bias")));
}

TEST_CASE("diff says what is new, grown and fixed, and fails only on the first two") {
  const WithBaseline workspace(build("first", "weights own"));
  const auto diff = [&](const Words& command) {
    static_cast<void>(workspace.audit(Way::launcher, command));
    return workspace.run({CLLEAK, "diff", "old.json", "report.json"});
  };
  const Result worse = diff(build("second", "weights weights main"));
  CHECK(worse.status == 23);
  CHECK_THAT(worse.err, Contains("grown error: leak: 2 buffers") &&
                            Contains("new error: leak: 1 buffer (2 B)") &&
                            Contains("fixed: leak: 1 buffer (1 B) never released; was at own"));
  CHECK(diff(build("second", "own")).status == 0);

  const Result nothing_checked = diff({"true"});
  CHECK(nothing_checked.status == 125);
  CHECK_THAT(nothing_checked.err, Contains("not seen: leak") && !Contains("fixed:"));
}

TEST_CASE("diff does not call a finding fixed that the newer run only suppressed") {
  const WithBaseline workspace(build("first", "weights own"));
  write_file(workspace / "rules", "leak:^weights$\n");
  const auto diff = [&](const Words& command) {
    static_cast<void>(workspace.audit(Way::launcher, command, {"suppressions=rules"}));
    return workspace.run({CLLEAK, "diff", "old.json", "report.json"});
  };
  const Result suppressed = diff(build("second", "weights own"));
  CHECK(suppressed.status == 0);
  CHECK_THAT(suppressed.err, Contains("suppressed 1x: leak:^weights$") && !Contains("fixed:"));
  CHECK_THAT(diff(build("second", "own")).err, Contains("fixed: leak: 1 buffer (100 B)"));
}

TEST_CASE("diff does not call growth fixed that a leak has only absorbed") {
  const WithBaseline workspace(scenario("hoard_and_leak leak=0"), {"fail-on=warning"});
  const Audited run = workspace.against(scenario("hoard_and_leak leak=2500"));
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK(run.report["baseline"]["fixed"] == Json::array());
}

TEST_CASE("a baseline with one leaked buffer does not hide 2,500 that the line hoards") {
  const WithBaseline workspace(scenario("hoard_and_leak buffers=1"));
  const Audited run = workspace.against(scenario("hoard_and_leak buffers=2500"), EITHER_WAY);
  CHECK(run.verdict() == "findings");
  CHECK(run.report["baseline"]["known"].size() == 1);
  const Json growth = run.finding(Kind::growth, "buffer");
  CHECK(growth["count"] == 2500);
  CHECK(growth["change"] == "new");
  CHECK(site_mark(growth) == "buffer");
}

TEST_CASE("a baseline knows the growth that its leak absorbed") {
  const Words command = scenario("hoard_and_leak");
  const WithBaseline workspace(command);
  check_no_findings(workspace.against(command));
  CHECK(workspace.against(scenario("hoard_and_leak buffers=3000"))
            .finding(Kind::growth, "buffer")["change"] == "grown");
}

TEST_CASE("a baseline that cannot be read stops the launcher before the program starts") {
  const Result result = Workspace().run({CLLEAK, "--baseline", "missing.json", "echo", "ran"});
  CHECK(result.status == 125);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, Contains("cannot read missing.json"));
}
