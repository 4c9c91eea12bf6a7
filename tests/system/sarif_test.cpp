#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("SARIF has each finding at its line, relative to the working folder") {
  const Workspace workspace;
  const Audited run = workspace.audit(Way::launcher, scenario("two_callers"));
  const Result result =
      Subprocess({CLLEAK, "report", workspace / "report.json", "--sarif", "/dev/stdout"}, {},
                 SOURCE_DIR)
          .finish();
  const Json log = Json::parse(result.out);
  CHECK(log["version"] == "2.1.0");
  REQUIRE(log["runs"][0]["results"].size() == 1);
  const Json finding = log["runs"][0]["results"][0];
  CHECK(finding["ruleId"] == "leak");
  CHECK(finding["level"] == "error");
  CHECK(finding["stacks"].size() == 2);
  const Json location = finding["locations"][0]["physicalLocation"];
  CHECK(location["artifactLocation"]["uri"] == "tests/programs/session.hpp");
  CHECK(location["region"]["startLine"] == site_of(run.finding(Kind::leak, "buffer"))["line"]);

  const Json nothing =
      Json::parse(workspace.run({CLLEAK, "--sarif", "/dev/stdout", "true"}).out)["runs"][0];
  CHECK(nothing["invocations"][0]["executionSuccessful"] == false);
}
