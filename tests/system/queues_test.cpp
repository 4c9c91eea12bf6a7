#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("commands that are not waited for by exit are a note", "[own-driver]") {
  const Audited run = audit(EITHER_WAY, on_fake("", scenario("exit_without_waiting")));
  CHECK(run.status == 0);
  CHECK(run.verdict() == "clean");
  CHECK(run.report["findings"].size() == 1);
  const Json unfinished = run.finding(Kind::unfinished_at_exit, "queue");
  CHECK(unfinished["severity"] == "note");
  CHECK(unfinished["count"] == 5);
  CHECK(site_mark(unfinished) == "fill");
  CHECK(mark_of(unfinished["stack"][1]) == "unwaited");
}

TEST_CASE("a user event that is never set has stalled its commands") {
  const Way way = EITHER_WAY;
  const Audited run = audit(way, ON_EITHER_DRIVER(scenario("exit_behind_gate")));
  CHECK(run.status == 23);
  CHECK(run.kinds().at(0) == Kind::stalled);
  const Json stalled = run.finding(Kind::stalled, "event");
  CHECK(stalled["severity"] == "error");
  CHECK(stalled["count"] == 1);

  CHECK(site_mark(stalled) == "gate");
  CHECK(stalled["related"].back()["role"] == "enqueued");
  CHECK(site_mark(stalled["related"].back()) == "fill");
  check_no_findings(audit(way, scenario("exit_behind_gate set")));
}

// Not on a real runtime: Intel's aborts the first command at the release, and runs the rest.
TEST_CASE("a stall counts the commands behind the first", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("exit_behind_gate")));
  CHECK(run.kinds() == Kinds{Kind::stalled, Kind::unfinished_at_exit});
  CHECK(run.finding(Kind::stalled, "event")["figures"]["commands"] == 5);
}

TEST_CASE("before a normal exit, a stall is an error only if the event was released",
          "[layer-alone]") {
  const auto [argument, severity] =
      GENERATE(table<std::string, std::string>({{"released", "error"}, {"held", "note"}}));
  const Workspace workspace;
  Subprocess process =
      workspace.start(scenario("running_behind_gate " + argument), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  for (const int signal : {0, SIGKILL}) {
    if (signal != 0) {
      ::kill(process.pid(), signal);
      process.wait();
    }
    const Json stalled = workspace.report_on(process.pid()).finding(Kind::stalled, "event");
    CHECK(stalled["severity"] == severity);

    CHECK(site_mark(stalled) == "lost gate");
  }
}

TEST_CASE("aborted commands and a last unmap are not unfinished work") {
  const std::string name = GENERATE("aborted_by_user_event", "ends_with_an_unmap");
  CAPTURE(name);
  check_clean(audit(EITHER_WAY, scenario(name)));
}

TEST_CASE("on an out-of-order queue a wait covers only its own command", "[own-driver]") {
  const Json unfinished = audit(Way::launcher, on_fake("", scenario("out_of_order_overtaken")))
                              .finding(Kind::unfinished_at_exit, "queue");
  CHECK(unfinished["count"] == 1);
  CHECK(mark_of(unfinished["stack"][1]) == "overtaken");
}

TEST_CASE("waits cover commands whose callbacks never come", "[own-driver]") {
  const std::string call =
      GENERATE("finish", "wait", "read", "map", "svm-copy", "write", "status-complete",
               "own-callback", "dependent-queue", "fenced-queue");
  CAPTURE(call);
  check_clean(audit(Way::launcher, stub_scenario("covered_by") + Words{call}));
}

TEST_CASE("calls that prove nothing cover nothing", "[own-driver]") {
  const std::string call = GENERATE("", "status-running", "wait-out-of-order");
  CAPTURE(call);
  CHECK(
      audit(Way::launcher, stub_scenario("covered_by " + call)).totals(Kind::unfinished_at_exit) ==
      Counts{{"queue", 2}});
}

TEST_CASE("a blocking write is a wait, even if its command has not finished", "[own-driver]") {
  const Audited run = audit(Way::launcher, stub_scenario("blocking_writes"));
  check_clean(run);
  CHECK(run.lacks(Kind::unsynchronised));
}

TEST_CASE("a command that cannot be followed is a gap", "[own-driver]") {
  const Audited run = audit(EITHER_WAY, stub_scenario("refused_callback"));
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 125);
  CHECK_THAT(run.report["gaps"][0], Contains("1 command could not be followed"));
}

TEST_CASE("a queue whose creation was not seen is followed, and is no leak", "[own-driver]") {
  const Audited run = audit(Way::launcher, stub_scenario("unseen_queue"));
  CHECK(run.lacks(Kind::leak));
  CHECK(run.totals(Kind::unfinished_at_exit) == Counts{{"queue", 1}});
}

TEST_CASE("the commands after the last wait are counted exactly, whatever the device has done",
          "[own-driver]") {
  const std::string events = GENERATE("events", "");
  const auto unwaited = [&](const std::string& script, const std::string& more = "") {
    return audit(Way::launcher, on_fake(script, scenario("last_run_unwaited " + events + more)))
        .totals(Kind::unfinished_at_exit);
  };
  for (const char* script : {"pace=100", "pace=100 fail_every=2", "pace=0"})
    CHECK(unwaited(script) == Counts{{"queue", 45}});
  CHECK(unwaited("pace=100", " gate") == Counts{{"queue", 46}});
}

TEST_CASE("a backlog that follows a bounded run is counted exactly", "[own-driver]") {
  const Words command =
      scenario("flush_loop wait-every=100 stop-waiting=1000 no-flush commands=31000");
  CHECK(audit(Way::launcher, on_fake("pace=50" + as_pocl, command))
            .finding(Kind::backlog, "queue")["count"] == 15'000);
}
