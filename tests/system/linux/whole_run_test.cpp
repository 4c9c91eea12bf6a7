// Every process of a run is in its report, or is a gap there.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

// In the script, "$@" leaks three buffers, and `"$@" fixed` leaks none.
Words script(const std::string& text) {
  return on_fake("", Words{"sh", "-c", text, "sh"} + scenario("three_buffers"));
}

bool skipped_for_lack_of_namespaces() {
  if (Workspace().run({"unshare", "-rmnpf", "mount", "-t", "tmpfs", "x", "."}).status == 0)
    return false;
  WARN("SKIPPED: this system allows no user namespaces");
  return true;
}

}  // namespace

TEST_CASE("a ledger that is removed after its process has ended is a gap") {
  const Audited run = audit(Way::launcher, script(R"("$@"; rm clleak-*/run-*/*; "$@" fixed)"));
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 125);
  CHECK_THAT(run.report["gaps"][0], Contains("was removed during the run"));
}

// The child waits until the program has been reaped. On a very slow machine it would still be
// running two seconds later.
TEST_CASE("a child that reaches OpenCL just after the program's end is not missed") {
  const Audited run = audit(
      Way::launcher, script(R"("$@" fixed; (while kill -0 $$; do sleep .01; done 2>&-; "$@") &)"));
  CHECK((run.verdict() == "incomplete" || run.totals(Kind::leak) == Counts{{"buffer", 3}}));
}

TEST_CASE("a child that outlives the program is a gap, though it has not used OpenCL yet") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{CLLEAK, "--json", "report.json"} +
                                        script(R"("$@" fixed; exec 3<&0; (cat <&3; "$@") &)"));
  CHECK(launcher.wait() == 0);
  const Audited run = workspace.with_report(launcher.finish());
  CHECK(run.verdict() == "incomplete");
  CHECK_THAT(run.report["gaps"][0], Contains("(sh) outlived the program"));
  CHECK_THAT(run.err, Contains("error: leak: 3 buffers"));
}

TEST_CASE("a child that the launcher has inherited is no part of the run") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{"sh", "-c", R"(exec 3<&0; cat <&3 & exec "$@")", "sh",
                                              CLLEAK, "--json", "report.json"} +
                                        script(R"("$@" fixed)"));
  launcher.wait();
  check_clean(workspace.with_report(launcher.finish()));
}

TEST_CASE("a child in a sandbox is a finding or a gap", "[plain-build][native]") {
  if (skipped_for_lack_of_namespaces()) return;
  const auto run_in = [](const std::string& sandbox) {
    return audit(Way::launcher,
                 script(R"("$@" fixed; unshare -r )" + sandbox + R"( "$@"' sh "$@"; true)"));
  };
  CHECK(run_in("-npf sh -c '").totals(Kind::leak) == Counts{{"buffer", 3}});
  const Audited run =
      run_in(std::string(GENERATE("-m", "-mnpf")) + R"( sh -c 'mount -t tmpfs x "$TMPDIR";)");
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 125);
  CHECK_THAT(run.err, Contains("error: leak: 3 buffers"));
}

TEST_CASE("ended processes take little room, and lose nothing by that") {
  // Two ledgers may stay as they are. Without packing, the script would never end.
  const Audited run =
      audit(Way::launcher, script(R"("$@"; for i in 1 2 3 4 5 6 7 8; do "$@" fixed; done
      until [ $(find clleak-* -type f -size +8k 2>&- | wc -l) -le 2 ]; do sleep .05; done)"));
  CHECK(run.report["complete"] == true);
  CHECK(run.report["processes"].size() == 10);
  CHECK(site_mark(run.finding(Kind::leak, "buffer")) == "buffer");
}

TEST_CASE("a launcher inside a run hands its report to the outer one") {
  const Workspace workspace;
  const auto nested = [&](const std::string& inner, const Words& options = {}) {
    return workspace.audit(Way::launcher, script(CLLEAK " -q " + inner + "; true"), options);
  };
  check_no_findings(nested(R"("$@" fixed; )" CLLEAK " --allow-unaudited true"));
  CHECK(nested("--allow-unaudited true").verdict() == "unaudited");

  const Audited leaky = nested(R"(--json known.json "$@"; "$@")");
  CHECK(leaky.status == 23);
  CHECK(leaky.finding(Kind::leak, "buffer")["count"] == 6);

  write_file(workspace / "rules", "leak:three_buffers");
  check_no_findings(nested(R"(--suppressions rules "$@")"));
  check_no_findings(nested(R"(--baseline known.json "$@")"));
  check_no_findings(nested(R"("$@")", {"suppressions=rules"}));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("a launcher inside a run that is killed is a gap") {
  const Audited run = audit(Way::launcher, script(R"("$@" fixed; )" CLLEAK R"( sh -c '
      until [ -e clleak-*/run-*/$PPID-*.report ]; do :; done; kill -9 $PPID'; true)"));
  CHECK(run.status == 125);
  CHECK_THAT(run.report["gaps"][0], Contains("another clleak, which ended with no report"));
}

TEST_CASE("a killed launcher's pid gives the report of its whole run") {
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK} + script(R"("$@"; "$@" fixed; echo; read x)"));
  REQUIRE(launcher.read_line().empty());
  ::kill(launcher.pid(), SIGKILL);
  launcher.finish();
  const Audited run = workspace.report_on(launcher.pid());
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 3}});
  CHECK(run.report["processes"].size() == 2);
  CHECK_THAT(run.report["gaps"][0], Contains("clleak itself, process "));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("a ledger stays until its report has been written") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{CLLEAK, "--json", "/dev/full"} + script(R"("$@")"));
  CHECK_THAT(launcher.finish().err, Contains("the ledgers are kept"));
  const std::string report = CLLEAK " report " + std::to_string(launcher.pid());
  for (const char* fault : {" --json typo/report.json", " --html /dev/full", " --suppressions typo",
                            " 2>/dev/full", " 2>&-"}) {
    CAPTURE(fault);
    CHECK(workspace.run({"sh", "-c", report + fault}).status == 23);
    REQUIRE(workspace.ledgers().size() == 1);
  }
  CHECK(workspace.report_on(launcher.pid()).totals(Kind::leak) == Counts{{"buffer", 3}});
  CHECK(workspace.ledgers().empty());
}
