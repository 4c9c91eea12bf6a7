#include "tests/support/audit.hpp"

using namespace test;

namespace {

Audited with_rules(const std::string& rules, const Words& command, Way way = Way::launcher,
                   const Words& options = {}) {
  const Workspace workspace;
  write_file(workspace / "rules", rules);
  return workspace.audit(way, command, Words{"suppressions=rules"} + options);
}

}  // namespace

TEST_CASE("a rule matches the function, file or module of any frame") {
  const std::string pattern = GENERATE("Session::buf", "^three_*s$", "object_scenarios.cpp",
                                       "^session.hpp$", "^scenarios$", "*");
  CAPTURE(pattern);
  const Audited run = with_rules("leak:" + pattern, scenario("three_buffers"));
  check_no_findings(run);
  CHECK(run.report["suppressed"] == 1);
  CHECK(run.report["suppressions"][0]["hits"] == 3);
}

TEST_CASE("a rule for another kind or function hides nothing, and is listed as unused") {
  const Audited run = with_rules("growth:three_buffers\nleak:^buffers\nleak:three$\n",
                                 scenario("three_buffers"), EITHER_WAY);
  CHECK(run.status == 23);
  CHECK(occurrences(run.err, "unused rule:") == 3);
  CHECK_THAT(run.err, Contains("unused rule: leak:^buffers (rules:2)"));
}

TEST_CASE("a rule cannot hide another caller of the same line") {
  const Audited run = with_rules("leak:load_weights", scenario("two_callers"), EITHER_WAY);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 1);
  CHECK(leak["bytes"] == 10);
  CHECK(leak["trend"] == "one-off");
  CHECK(mark_of(leak["stack"][1]) == "bias");
  CHECK(run.report["suppressed"] == 0);
  CHECK_THAT(run.err, Contains("1 buffer (10 B) never released") &&
                          Contains("suppressed 4x: leak:load_weights (rules:1)"));
  check_clean(
      with_rules("leak:load_weights", scenario("two_callers"), Way::launcher, {"leaks=recurring"}));
}

TEST_CASE("a rule for a kernel hides only that kernel's objects") {
  const Json leak =
      with_rules("leak:^blur$", scenario("two_kernels_one_line")).finding(Kind::leak, "event");
  CHECK(leak["count"] == 1);
  CHECK(leak["kernels"] == Words{"sharpen"});
}

TEST_CASE("a backlog is suppressed by its busy line, and not by its set-up") {
  check_no_findings(with_rules("backlog:Session::fill", scenario("bursts 10001")));
  CHECK(with_rules("backlog:Gate::block", scenario("bursts 10001")).kinds() ==
        Kinds{Kind::backlog});
}

TEST_CASE("a suppressed leak absorbs growth of up to twice its count, and no more") {
  const auto run = [](const std::string& leak) {
    return with_rules("leak:hoard_and_leak", scenario("hoard_and_leak buffers=2500 leak=" + leak));
  };
  const Audited within = run("1250");
  check_no_findings(within);
  CHECK(within.report["absorbed"].size() == 1);
  for (const char* leak : {"1249", "1"}) {
    const Audited beyond = run(leak);
    CHECK(beyond.verdict() == "findings");
    CHECK(beyond.report["suppressed"] == 1);
    CHECK(beyond.finding(Kind::growth, "buffer")["count"] == 2500);
  }
}

TEST_CASE("a bad rule stops the launcher before the program starts, and costs the layer no report",
          "[layer-alone]") {
  const Workspace workspace;
  write_file(workspace / "rules", "# fine\nleak:a\nleek:b\n");
  const Result result = workspace.run({CLLEAK, "--suppressions", "rules", "echo", "ran"});
  CHECK(result.status == 125);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, StartsWith("clleak: rules:3: unknown kind 'leek'"));
  const Audited run =
      workspace.audit(Way::layer, scenario("three_buffers"), {"suppressions=rules"});
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK_THAT(run.err, Contains("rules:3:"));
}

TEST_CASE("generated rules accept every finding of the run") {
  const Words command =
      GENERATE(scenario("two_callers"), scenario("shared_memory"), scenario("bursts 10001"),
               scenario("two_owners"), scenario("global_objects"), scenario("heap_growth"),
               scenario("library_chains_kernels"), scenario("hoard_and_leak"),
               scenario("hoard_and_leak leak=2000"), Words{demo("lost_across_functions")});
  CAPTURE(command);
  if (skip_if_unable_to_run(command)) return;
  const Workspace workspace;
  const Audited first =
      workspace.audit(Way::launcher, command, {"gen-suppressions=rules", "on-misuse=block"});
  REQUIRE_FALSE(first.kinds().empty());
  const Audited second =
      workspace.audit(Way::launcher, command, {"suppressions=rules", "on-misuse=block"});
  check_no_findings(second);
  CHECK_THAT(second.err, !Contains("unused rule"));
}

TEST_CASE("generated rules outlast a rebuild and let a new leak through") {
  const Workspace workspace;
  REQUIRE(workspace
              .audit(Way::launcher, {program("first_build"), "main", "weights"},
                     {"gen-suppressions=rules"})
              .status == 23);
  const Audited run = workspace.audit(
      Way::launcher, {program("second_build"), "main", "weights", "bias"}, {"suppressions=rules"});
  CHECK(run.finding(Kind::leak, "buffer")["bytes"] == 10);
}

TEST_CASE("no output may overwrite the rules or the baseline") {
  const Workspace workspace;
  write_file(workspace / "rules", "leak:a\n");
  REQUIRE(workspace.audit(Way::launcher, scenario("three_buffers")).status == 23);
  for (const Words& options : {Words{"--suppressions=rules", "--gen-suppressions=./rules"},
                               Words{"--baseline=report.json", "--json=report.json"}}) {
    CHECK_THAT(workspace.run(Words{CLLEAK} + options + Words{"true"}).err,
               Contains("name the same file"));
  }
  CHECK(clleak::read_file(workspace / "rules") == "leak:a\n");
  CHECK(workspace.with_report({}).kinds() == Kinds{Kind::leak});
}

TEST_CASE("rules apply to a saved report too") {
  const Workspace workspace;
  write_file(workspace / "rules", "leak:load_weights\n");
  REQUIRE(workspace.audit(Way::launcher, scenario("two_callers")).status == 23);
  CHECK_THAT(workspace.run({CLLEAK, "report", "report.json", "--suppressions=rules"}).err,
             Contains("1 buffer (10 B) never released"));
}

TEST_CASE("on a saved report, rules see whole stacks, single kernels and absorbed growth") {
  const auto [name, rule] =
      GENERATE(table<std::string, std::string>({{"two_callers", "leak:load_weights"},
                                                {"two_kernels_one_line", "leak:^blur$"},
                                                {"owner_retains_too", "leak:^main$"},
                                                {"hoard_and_leak", "leak:*"}}));
  CAPTURE(name);
  const Workspace workspace;
  write_file(workspace / "rules", rule);
  REQUIRE(workspace.run(Words{CLLEAK, "--num-callers=1", "--json=saved.json"} + scenario(name))
              .status == 23);
  const Audited later =
      workspace.report({"saved.json", "--suppressions=rules", "--leaks=recurring"});
  const Audited at_once = workspace.audit(
      Way::launcher, scenario(name), {"num-callers=1", "suppressions=rules", "leaks=recurring"});
  CHECK(later.report["suppressions"][0]["hits"] > 0);
  CHECK(later.report["suppressions"] == at_once.report["suppressions"]);
  CHECK(later.kinds() == at_once.kinds());
  CHECK(later.totals(Kind::leak) == at_once.totals(Kind::leak));
  CHECK(later.status == at_once.status);
}
