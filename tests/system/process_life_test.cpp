#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

namespace {
const Counts held_by_die = {{"buffer", 1001}, {"context", 1}, {"queue", 1}};
}

TEST_CASE("a release after main is no leak, and a missing one still is") {
  const Words command =
      GENERATE(scenario("global_objects"), scenario("clhpp_defaults"), scenario("library_cache"),
               scenario("plugin_destructor") + Words{library("plugin")});
  const Way way = EITHER_WAY;
  CAPTURE(command, way);
  if (skip_if_unable_to_run(command)) return;
  check_clean(audit(way, command));
  CHECK(audit(way, command + Words{"leak"}).totals(Kind::leak) == Counts{{"buffer", 1}});
}

TEST_CASE("a forked child does not report its parent's objects", "[linux]") {
  const Audited run = audit(EITHER_WAY, scenario("forked_child"));
  check_clean(run);
  CHECK(occurrences(run.err, "SUMMARY:") == 1);
  CHECK(run.report["processes"].size() == 1);
}

TEST_CASE("a forked child's own leak is found", "[linux]") {
  const Way way = EITHER_WAY;
  const Audited run = audit(way, scenario("forked_child") + Words{"leak"});
  CHECK(occurrences(run.err, "error: leak:") == 1);
  CHECK_THAT(run.err, Contains("1 buffer (48 B) never released"));
  CHECK(occurrences(run.err, "SUMMARY:") == (way == Way::launcher ? 1 : 2));
}

TEST_CASE("a program that creates no context is unaudited") {
  const Way way = EITHER_WAY;
  const Audited run = audit(way, scenario("no_context"));
  CHECK(run.verdict() == "unaudited");
  CHECK(run.report["complete"] == false);
  CHECK(run.status == 125);

  const Audited allowed = audit(way, scenario("no_context"), {"allow-unaudited"});
  CHECK(allowed.verdict() == "unaudited");
  CHECK(allowed.status == 0);
}

TEST_CASE("a program that never loads the layer is unaudited", "[own-driver]") {
  const Audited run = audit(Way::launcher, {"true"});
  CHECK(run.verdict() == "unaudited");
  CHECK(run.status == 125);
  CHECK(run.report["processes"][0]["ended"] == "exit");
}

TEST_CASE("after a death the launcher reports every live object, and no leak") {
  const auto [how, status, ended] =
      GENERATE(table<std::string, int, std::string>({{"kill", 128 + SIGKILL, "signal"},
                                                     {"abort", status_after_abort, "signal"},
                                                     {"_exit", 0, "no-exit-hook"}}));
  const Workspace workspace;
  const Audited run = workspace.audit(Way::launcher, scenario("die") + Words{how});
  CHECK(run.status == status);
  CHECK(run.report["processes"][0]["ended"] == ended);
  CHECK(run.report["complete"] == false);
  CHECK(run.lacks(Kind::leak));
  CHECK(run.totals(Kind::live_at_death) == held_by_die);
  const Json largest = run.findings(Kind::live_at_death).front();
  CHECK(largest["severity"] == "warning");
  CHECK(largest["bytes"] == 8000);
  CHECK(site_mark(largest) == "buffer");
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("a death with nothing held is incomplete, not clean") {
  const Audited run = audit(Way::launcher, scenario("die_holding_nothing"));
  CHECK(run.verdict() == "incomplete");
  CHECK(run.kinds().empty());
  CHECK_THAT(run.report["gaps"][0], Contains(on_linux ? "SIGKILL" : "TerminateProcess"));
}

TEST_CASE("with no launcher, a running and then a killed process can be reported by pid",
          "[layer-alone]") {
  const Workspace workspace;
  Subprocess process = workspace.start(scenario("die") + Words{"wait"}, {{"OPENCL_LAYERS", LAYER}});
  const Words report = {CLLEAK, "report", process.read_line(), "--json", "report.json"};

  const Audited running = workspace.with_report(workspace.run(report));
  CHECK(running.report["complete"] == false);
  CHECK(running.lacks(Kind::live_at_death));
  CHECK(running.report["processes"][0]["ended"] == "running");
  CHECK(running.report["processes"][0]["live_objects"] == 1003);

  REQUIRE(process.finish().status == 128 + SIGKILL);
  CHECK(workspace.with_report(workspace.run(report)).totals(Kind::live_at_death) == held_by_die);
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("exec ends one audit and starts another", "[linux]") {
  const Audited run = audit(Way::launcher, scenario("exec") + scenario("three_buffers"));
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 3}});
  CHECK(run.totals(Kind::live_at_death) == Counts{{"buffer", 1}, {"context", 1}, {"queue", 1}});
  REQUIRE(run.report["processes"].size() == 2);
  CHECK(run.report["processes"][0]["ended"] == "no-exit-hook");
  CHECK(run.report["processes"][1]["ended"] == "exit");
}

TEST_CASE("a process that outlives the launcher reports for itself", "[linux]") {
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK, "--json", "report.json"} + scenario("leave_a_daemon"));
  launcher.wait();
  const Audited run = workspace.with_report(launcher.finish());
  CHECK(run.verdict() == "incomplete");
  CHECK(run.report["processes"][1]["ended"] == "running");
  CHECK_THAT(run.err, Contains("error: leak: 1 buffer (16 B)"));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("outputs stay where they were asked for when the program changes folder") {
  const Workspace workspace;
  check_clean(workspace.audit(EITHER_WAY, scenario("change_folder")));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("a program that opens its loader with dlmopen is audited to its end",
          "[own-driver][plain-build][linux]") {
  const Way way = EITHER_WAY;
  const Words command = on_fake("", {program("own_namespace")});
  const Audited run = audit(way, command);
  CHECK(run.status == 23);
  CHECK(run.out == "done\n");
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK(site_mark(run.finding(Kind::leak, "buffer")) == "own namespace");
  check_no_findings(audit(way, command + Words{"fixed"}));
}
