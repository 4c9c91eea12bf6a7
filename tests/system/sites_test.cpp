// The site is the line to change, not the function that every call goes through.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

Counts sites_of(const Audited& run, Kind kind) {
  Counts counts;
  for (const Json& finding : run.findings(kind))
    counts[site_mark(finding)] += finding["count"].get<int>();
  return counts;
}

void save_findings(const Workspace& workspace, const std::string& file, const Words& command) {
  REQUIRE(workspace.run(Words{CLLEAK, "--json", file} + command).status == 23);
}

}  // namespace

TEST_CASE("every kind names the caller of a wrapper, if another caller is free of it") {
  const auto [kind, words, script] = GENERATE(table<Kind, std::string, std::string>({
      {Kind::leak, "wrapped_leak", ""},
      {Kind::live_at_death, "wrapped_leak die", ""},
      {Kind::growth, "wrapped_growth", ""},
      {Kind::churn, "wrapped_churn", ""},
      {Kind::out_of_memory, "wrapped_failure", "memory=1000000"},
      {Kind::idle_memory, "wrapped_idle", ""},
      {Kind::driver_held, "wrapped_churn frames=20", "keeps=filled"},
      {Kind::over_release, "wrapped_over_release", ""},
      {Kind::use_after_release, "wrapped_use_after_release", ""},
      {Kind::null_handle, "wrapped_null_handle", ""},
      {Kind::late_call, "wrapped_late_call", ""},
      {Kind::open_mapping, "wrapped_mapping", ""},
      {Kind::stalled, "wrapped_stall", ""},
      {Kind::blocked, "wrapped_hang", ""},
      {Kind::unflushed_wait, "wrapped_unflushed", ""},
      {Kind::host_memory, "wrapped_write", ""},
      {Kind::backlog, "wrapped_backlog", ""},
      {Kind::unfinished_at_exit, "wrapped_unwaited", ""},
  }));
  const bool is_alone = GENERATE(false, true);
  CAPTURE(words, is_alone);
  const Audited run =
      audit(Way::launcher, on_fake(script, scenario(words + (is_alone ? " alone" : ""))),
            {"on-misuse=block"});
  INFO(run.err);
  const Counts sites = sites_of(run, kind);
  CHECK(sites.contains("wrapper") == is_alone);
  CHECK(sites.contains("caller") == !is_alone);
}

TEST_CASE("each cause behind two wrappers has its own count, bytes and trend") {
  const Audited run = audit(EITHER_WAY, scenario("wrapped_leak table"));
  const std::vector<Json> leaks = run.findings(Kind::leak);
  REQUIRE(sites_of(run, Kind::leak) == Counts{{"table", 1}, {"caller", 100}});
  CHECK(leaks[0]["bytes"] == 1 << 20);
  CHECK(leaks[0]["trend"] == "one-off");
  CHECK(leaks[1]["bytes"] == 1600);
  CHECK(leaks[1]["trend"] == "kept-leaking");
  CHECK(mark_of(leaks[1]["stack"][1]) == "outer wrapper");
  CHECK(leaks[1]["stack"][1]["wrapper"] == true);
  // What recurs is what to change first.
  CHECK_THAT(run.err, InOrder("where   draw_frame", "where   load_lookup_table"));
  CHECK_THAT(run.err, Contains("through device_buffer at "));
}

TEST_CASE("a function that leaks for all its callers stays the site, unless it is named") {
  const Words command = scenario("wrapped_leak table alone");
  const Workspace workspace;
  CHECK(sites_of(workspace.audit(Way::launcher, command), Kind::leak) == Counts{{"wrapper", 101}});
  CHECK(sites_of(workspace.audit(EITHER_WAY, command, {"wrapper=^checked_"}), Kind::leak) ==
        Counts{{"outer wrapper", 101}});
  CHECK(sites_of(workspace.audit(Way::launcher, command, {"wrapper=*"}), Kind::leak) ==
        Counts{{"wrapper", 101}});

  const Audited named =
      workspace.audit(Way::launcher, command, {"wrapper=checked_", "wrapper=device_buffer"});
  CHECK(sites_of(named, Kind::leak) == Counts{{"table", 1}, {"caller", 100}});
  save_findings(workspace, "saved.json", command);
  CHECK(workspace.report({"saved.json", "--wrapper=checked_", "--wrapper=device_buffer"})
            .report["findings"] == named.report["findings"]);
  CHECK_THAT(workspace.run({CLLEAK, "--wrapper=", "true"}).err,
             Contains("--wrapper takes a part of"));
}

TEST_CASE("while it runs, a rare caller that has released nothing shows no wrapper",
          "[layer-alone]") {
  const bool is_alone = GENERATE(false, true);
  const Workspace workspace;
  Subprocess process = workspace.start(
      scenario(std::string("wrapped_leak table frames=400 meet") + (is_alone ? " alone" : "")),
      {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  const Audited run = workspace.report_on(process.pid());
  const std::string site = is_alone ? "wrapper" : "caller";
  CHECK(site_mark(run.finding(Kind::growth, "buffer")) == site);
  CHECK(occurrences(run.err.substr(0, run.err.find("  peak ")), "from checked_buffer") ==
        (is_alone ? 1 : 0));
}

TEST_CASE("a recursion behind a wrapper is one finding") {
  const Audited run = audit(Way::launcher, scenario("wrapped_recursion"));
  CHECK(sites_of(run, Kind::leak) == Counts{{"caller", 14}});
  CHECK(run.report["findings"].size() == 1);
}

TEST_CASE("a leak and a hoard behind one wrapper are two causes") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("wrapped_growth leak alone")));
  CHECK(sites_of(run, Kind::leak) == Counts{{"table", 400}});
  CHECK(sites_of(run, Kind::growth) == Counts{{"caller", 400}});
}

TEST_CASE("callers that grow only together are still reported, once") {
  CHECK(sites_of(audit(Way::launcher, scenario("wrapped_growth_in_shares")), Kind::growth)
            .contains("wrapper"));
  CHECK(audit(Way::launcher, scenario("wrapped_growth_in_shares leak")).kinds() ==
        Kinds(3, Kind::leak));
}

TEST_CASE("one frame is enough for the site") {
  const Audited run = audit(Way::launcher, scenario("wrapped_leak"), {"num-callers=1"});
  const Json stack = run.finding(Kind::leak, "buffer")["stack"];
  REQUIRE(stack.size() == 1);
  CHECK(mark_of(stack[0]) == "caller");
}

TEST_CASE("rules and baselines from before wrappers were found match as they did") {
  const Workspace workspace;
  const Words command = scenario("wrapped_leak table");
  const std::string frames = GENERATE("num-callers=24", "num-callers=1");
  const Audited known = workspace.audit(
      Way::launcher, command,
      {frames, "baseline=" SOURCE_DIR "/tests/samples/report-format-1-before-wrappers.json"});
  check_no_findings(known);
  CHECK(known.report["baseline"]["fixed"].empty());

  write_file(workspace / "rules",
             "leak:clCreateBuffer < ^checked_buffer$ < ^device_buffer$ < ^draw_frame$\n"
             "leak:clCreateBuffer < ^load_lookup_table$\n");
  CHECK(sites_of(workspace.audit(Way::launcher, command, {frames, "suppressions=rules"}),
                 Kind::leak) == Counts{{"table", 1}});
}

TEST_CASE("a baseline or a rule holds whether or not a run shows the wrapper") {
  const Workspace workspace;
  const auto [first, second] =
      GENERATE(table<std::string, std::string>({{"", " alone"}, {" alone", ""}}));
  REQUIRE(workspace
              .run(Words{CLLEAK, "--json=old.json", "--gen-suppressions=rules"} +
                   scenario("wrapped_leak" + first))
              .status == 23);
  for (const std::string option : {"baseline=old.json", "suppressions=rules"}) {
    const Audited run =
        workspace.audit(Way::launcher, scenario("wrapped_leak table" + second), {option});
    CHECK(run.totals(Kind::leak) == Counts{{"buffer", 1}});
  }
}

TEST_CASE("merged reports share what one of them shows of a wrapper") {
  const Workspace workspace;
  save_findings(workspace, "shows.json", scenario("wrapped_leak"));
  save_findings(workspace, "alone.json", scenario("wrapped_leak table alone"));
  CHECK(sites_of(workspace.report({"alone.json", "shows.json"}), Kind::leak) ==
        Counts{{"table", 1}, {"caller", 200}});
}

TEST_CASE("a live warning and top name the caller of a wrapper") {
  const auto [words, source] = GENERATE(table<std::string, std::string>(
      {{"wrapped_growth frames=1500 meet", "device_buffer(session, 16);"},
       {"wrapped_backlog meet", "clear_buffer(session, session.scratch)"}}));
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(with_stderr_in_stdout(Words{CLLEAK} + on_fake("", scenario(words))));
  // The program waits at "ready" until the test lets it go, and the warning may come before or
  // after.
  std::string said;
  while (said.find("ready\n") == std::string::npos || said.find(" | ") == std::string::npos) {
    const std::string line = launcher.read_line();
    REQUIRE_FALSE(line.empty());
    said += line + '\n';
  }
  CHECK_THAT(said, Contains("where   wrapped_") && Contains(source));
  const std::string top = workspace.run({CLLEAK, "top", std::to_string(launcher.pid())}).out;
  CHECK(occurrences(top, " wrapped_") >= 3);  // the command, the finding, and a site or a queue
  CHECK_THAT(top, !Contains("checked_buffer") && !Contains("clear_buffer"));
}
