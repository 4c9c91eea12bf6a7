// What is accepted must hide nothing worse.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

// The device keeps up, so only a gate can prove a command to be unfinished.
Words faked(const std::string& words) { return on_fake("pace=100", scenario(words)); }

// The second run, with the first as its baseline.
Audited after(const std::string& first, const std::string& second, const Words& options = {}) {
  const Workspace workspace;
  REQUIRE_FALSE(workspace.audit(Way::launcher, faked(first), options).kinds().empty());
  std::filesystem::rename(workspace / "report.json", workspace / "old.json");
  return workspace.audit(Way::launcher, faked(second), options + Words{"baseline=old.json"});
}

}  // namespace

TEST_CASE("a baseline's warning or note does not accept the error, but an error accepts those") {
  const auto [kind, mild, worse] = GENERATE(table<Kind, std::string, std::string>(
      {{Kind::freed_in_use, "free_unwaited", "free_unwaited proven"},
       {Kind::stalled, "die_behind_gate", "die_behind_gate released"}}));
  const Audited run = after(mild, worse);
  CHECK(run.status == 23);
  REQUIRE(run.kinds() == Kinds{kind});
  CHECK(run.findings(kind)[0]["change"] == "grown");
  CHECK_THAT(run.err, Contains("the baseline had 1, but with fewer bytes or a milder severity"));

  CHECK(after(mild, mild).kinds().empty());
  CHECK(after(worse, mild).lacks(kind));
}

TEST_CASE("a baseline's backlog that held nothing does not accept one that holds memory") {
  const Audited run = after("backlog_of_fills", "backlog_of_fills temporaries");
  CHECK(run.status == 23);
  CHECK(run.finding(Kind::backlog, "queue")["change"] == "grown");
  check_no_findings(after("backlog_of_fills temporaries", "backlog_of_fills"));
}

TEST_CASE("what a rule leaves of a finding has its own severity") {
  const Workspace workspace;
  const Audited whole = workspace.audit(Way::launcher, faked("free_unwaited_and_gated"));
  CHECK(whole.finding(Kind::freed_in_use, "svm")["severity"] == "error");
  CHECK_THAT(whole.err, Contains("1 of the 2 would be only a warning"));
  std::filesystem::rename(workspace / "report.json", workspace / "saved.json");

  const auto [rule, severity, status] = GENERATE(table<std::string, std::string, int>(
      {{"free_behind_gate", "warning", 0}, {"free_with_no_wait", "error", 23}}));
  write_file(workspace / "rules", "freed-in-use:" + rule);
  for (const Audited& run :
       {workspace.audit(Way::launcher, faked("free_unwaited_and_gated"), {"suppressions=rules"}),
        workspace.report({"saved.json", "--suppressions=rules"})}) {
    const Json rest = run.finding(Kind::freed_in_use, "svm");
    CHECK(site_mark(rest) == "early free");
    CHECK(rest["severity"] == severity);
    CHECK(rest["count"] == 1);
    CHECK(run.status == status);
  }
}

TEST_CASE("a line that leaks once in each of several tests recurs") {
  // All twelve, or the second, the sixth and the last.
  const auto [which, count] = GENERATE(table<int, int>({{0xfff, 12}, {0x822, 3}}));
  const Workspace workspace;
  const Words command = faked("leak_in_tests which=" + std::to_string(which));
  const Audited run = workspace.audit(Way::launcher, command, {"leaks=recurring"});
  CHECK(run.status == 23);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(site_mark(leak) == "each test");
  CHECK(leak["count"] == count);
  CHECK(leak["trend"] == "kept-leaking");
  CHECK(workspace.report({"report.json", "--leaks=recurring"}).status == 23);
  CHECK(audit(Way::launcher, faked("kernel_for_each_test same"), {"leaks=recurring"}).status == 23);
}

TEST_CASE("set-up, two leaks, early ones and a table of kernels are one-offs") {
  const std::string words = GENERATE("set_up_through_one_function", "kernel_for_each_test",
                                     "leak_in_tests which=2080",  // the sixth and the last
                                     "leak_in_tests which=7");    // the first three
  const Audited run = audit(Way::launcher, faked(words), {"leaks=recurring"});
  check_clean(run);
  REQUIRE(run.kinds() == Kinds{Kind::leak});
  CHECK(run.findings(Kind::leak)[0]["trend"] == "one-off");
}

TEST_CASE("leaks that a baseline knows still show that their line recurs") {
  // The second and the sixth test, and then the last one too.
  const Audited run =
      after("leak_in_tests which=34", "leak_in_tests which=2082", {"leaks=recurring"});
  CHECK(run.status == 23);
  check_no_findings(after("leak_in_tests", "leak_in_tests", {"leaks=recurring"}));
}

TEST_CASE("a run is clean against its own baseline if its functions share their lines") {
  check_no_findings(after("functions_that_share_their_lines", "functions_that_share_their_lines"));
}
