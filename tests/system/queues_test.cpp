#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("one climb past 10,000 is a backlog, even if it drains") {
  const Audited run = audit(EITHER_WAY, scenario("bursts") + Words{"10001"});
  CHECK(run.status == 23);
  CHECK(run.report["findings"].size() == 1);
  const Json backlog = run.finding("backlog", "queue");
  CHECK(backlog["severity"] == "error");
  CHECK(backlog["count"] == 10'001);
  CHECK(site_mark(backlog) == "fill");
  CHECK(mark_of(backlog["stack"][1]) == "loop");
  CHECK(backlog["related"].back()["role"] == "created");
  CHECK(site_mark(backlog["related"].back()) == "queue");
}

TEST_CASE("depth with a bound is no backlog") {
  const Words command =
      GENERATE(scenario("bursts") + Words{"10000"}, scenario("bursts") + Words{"12000", "12000"},
               scenario("sliding_window"));
  CAPTURE(command);
  check_clean(audit(Way::wrapper, command));
}

TEST_CASE("a climb above the bound is a backlog again") {
  const Audited run = audit(Way::wrapper, scenario("bursts") + Words{"11000", "11000", "20000"});
  CHECK(run.finding("backlog", "queue")["count"] == 20'000);
}

TEST_CASE("a backlog survives the signal that ends it") {
  const Workspace workspace;
  Subprocess wrapper =
      workspace.start(Words{CLLEAK, "--json", "report.json"} + scenario("killed_with_backlog"));
  REQUIRE(wrapper.read_line() == "ready");
  ::kill(wrapper.pid(), SIGTERM);
  wrapper.wait();
  const Audited run = workspace.with_report(wrapper.finish());
  CHECK(run.status == 128 + SIGTERM);
  CHECK(run.finding("backlog", "queue")["figures"]["depth"] == 12'000);
}

TEST_CASE("commands in flight at exit are a warning") {
  const Audited run = audit(EITHER_WAY, scenario("exit_behind_gate"));
  CHECK(run.status == 0);
  CHECK(run.verdict() == "findings");
  CHECK(run.report["findings"].size() == 1);
  const Json unfinished = run.finding("unfinished-at-exit", "queue");
  CHECK(unfinished["severity"] == "warning");
  CHECK(unfinished["count"] == 5);
  CHECK(site_mark(unfinished) == "fill");
  CHECK(mark_of(unfinished["stack"][1]) == "loop");
}

TEST_CASE("aborted commands and a last unmap are not unfinished work") {
  const std::string name = GENERATE("aborted_by_user_event", "ends_with_an_unmap");
  CAPTURE(name);
  check_clean(audit(EITHER_WAY, scenario(name)));
}

TEST_CASE("on an out-of-order queue a wait covers only its own command") {
  const Json unfinished = audit(Way::wrapper, scenario("out_of_order_overtaken"))
                              .finding("unfinished-at-exit", "queue");
  CHECK(unfinished["count"] == 1);
  CHECK(mark_of(unfinished["stack"][1]) == "overtaken");
}

TEST_CASE("waits cover commands whose callbacks never come") {
  const std::string call =
      GENERATE("finish", "wait", "read", "map", "svm-copy", "write", "status-complete",
               "own-callback", "dependent-queue", "fenced-queue");
  CAPTURE(call);
  check_clean(audit(Way::wrapper, stub_scenario("covered_by") + Words{call}));
}

TEST_CASE("calls that prove nothing cover nothing") {
  const std::string call = GENERATE("release", "status-running", "wait-out-of-order");
  CAPTURE(call);
  CHECK(
      audit(Way::wrapper, stub_scenario("covered_by") + Words{call}).totals("unfinished-at-exit") ==
      Counts{{"queue", 2}});
}

TEST_CASE("a blocking write retires nothing unless its event has finished") {
  const Audited run = audit(Way::wrapper, stub_scenario("blocking_writes"));
  CHECK(run.finding("backlog", "queue")["count"] == 12'000);
  CHECK(run.findings("unfinished-at-exit").empty());
  check_clean(audit(Way::wrapper, stub_scenario("blocking_writes") + Words{"finished"}));
}

TEST_CASE("a command that cannot be followed is a gap, not unfinished work") {
  const Audited run = audit(EITHER_WAY, stub_scenario("refused_callback"));
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 125);
  CHECK_THAT(run.report["gaps"][0], Contains("1 command could not be followed"));
}

TEST_CASE("a queue whose creation was not seen is followed, and is no leak") {
  const Audited run = audit(Way::wrapper, stub_scenario("unseen_queue"));
  CHECK(run.findings("leak").empty());
  CHECK(run.totals("unfinished-at-exit") == Counts{{"queue", 1}});
}
