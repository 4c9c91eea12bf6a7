// Files that users have stored must keep working. The samples are never edited.
#include <filesystem>

#include "common/platform/files.hpp"
#include "tests/support/audit.hpp"

using clleak::read_file;
using namespace test;

namespace {

const std::string samples = SOURCE_DIR "/tests/samples/";

}  // namespace

TEST_CASE("every stored report opens whole, as text, JSON, HTML and SARIF") {
  int reports = 0;
  for (const auto& sample : std::filesystem::directory_iterator(samples)) {
    if (sample.path().extension() != ".json") continue;
    CAPTURE(sample.path());
    ++reports;
    const Workspace workspace;
    const Audited run = workspace.with_report(
        workspace.run({CLLEAK, "report", sample.path().string(), "--fail-on=warning",
                       "--json=report.json", "--html=page.html", "--sarif=findings.sarif"}));
    CHECK(run.status == 23);
    for (const Json& change :
         Json::diff(Json::parse(read_file(sample.path().string())), run.report)) {
      CAPTURE(change);
      // The words of a finding that has its parts are written afresh, and may change.
      const std::string path = change["path"];
      const bool is_wording = path.ends_with("/summary") || path.ends_with("/advice") ||
                              path.find("/details/") != std::string::npos;
      if (is_wording && run.report["findings"][0].contains("parts")) continue;
      CHECK(change["op"] == "add");
    }
    const std::vector<Json> leading = run.findings(Kind::out_of_memory);
    const std::string summary =
        (leading.empty() ? run.report["findings"][0] : leading[0])["summary"];
    CHECK_THAT(run.err, Contains(summary));
    CHECK_THAT(read_file(workspace / "page.html"), Contains(summary));
    CHECK_THAT(read_file(workspace / "findings.sarif"), Contains(summary));
  }
  CHECK(reports >= 12);
}

TEST_CASE("in a stored report that has no leading failure, the first one leads") {
  CHECK_THAT(Workspace().run({CLLEAK, "report", samples + "report-format-1-failures.json"}).err,
             Contains("live at the failure:") && Contains("The error path did not release"));
}

TEST_CASE("a stored suppression file still accepts what it did") {
  const Words options = {"suppressions=" + samples + "rules-format-1.supp"};
  CHECK(audit(Way::launcher, scenario("two_callers"), options).totals(Kind::leak) ==
        Counts{{"buffer", 4}});
  const Audited mapped = audit(Way::launcher, scenario("map_each_frame"), options);
  CHECK(mapped.lacks(Kind::open_mapping));
  CHECK(mapped.report["suppressions"][2]["hits"] == 20);
}

TEST_CASE("a stored baseline knows the growth that its leak absorbed, and no more") {
  const Words options = {"baseline=" + samples +
                         GENERATE("report-format-1-every-kind.json", "report-format-1-parts.json")};
  const auto hoard = [&](const std::string& frames) {
    return without_memory_kept_by_events(
        audit(Way::launcher, scenario("hoard_events frames=" + frames + " leak=1"), options));
  };
  check_no_findings(hoard("1000"));
  CHECK(hoard("2000").kinds() == Kinds{Kind::growth});
}

TEST_CASE("a stored baseline still knows its findings") {
  const Words options = {"baseline=" + samples + "report-format-1-accepted.json"};
  check_no_findings(audit(Way::launcher, scenario("kernel_outlives_program"), options));
  CHECK(audit(Way::launcher, scenario("three_buffers"), options).status == 23);
}

TEST_CASE("a report from Windows is a baseline on either system", "[own-driver]") {
  const Words options = {"baseline=" + samples + "report-format-1-windows.json"};
  check_no_findings(run_on_fake("", "three_buffers", options));
  CHECK(run_on_fake("", "two_callers", options).status == 23);
}
