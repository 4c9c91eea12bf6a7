// backlog by command count, and unsynchronised.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("one climb past 10,000 is a backlog, even if it drains") {
  const Audited run = audit(EITHER_WAY, scenario("bursts 10001"));
  CHECK(run.status == 23);
  CHECK(run.kinds() == Kinds{Kind::backlog});
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["severity"] == "error");
  CHECK(backlog["count"] == 10'001);
  CHECK(site_mark(backlog) == "fill");
  CHECK(mark_of(backlog["stack"][1]) == "loop");
  CHECK(backlog["related"].back()["role"] == "created");
  CHECK(site_mark(backlog["related"].back()) == "queue");
}

TEST_CASE("a backlog tells its story") {
  const Audited run = audit(Way::launcher, scenario("bursts 100 20000"));
  const Json figures = run.finding(Kind::backlog, "queue")["figures"];
  CHECK(figures["enqueued"] == 20'100);
  CHECK(figures["waits"] == 2);
  CHECK(figures["flushes"] == 2);
  CHECK(figures["depth"] == 0);
  CHECK(figures["enqueued_per_second"] > 0);
  CHECK(figures["finished_per_second"] == 0);
  CHECK(figures["microseconds_since_wait"] > 0);
  CHECK(figures["memory_at_peak"] > figures["memory_before"]);
  CHECK(figures["memory_after"] > 0);
  CHECK_THAT(run.err, Contains("last wait was") && !Contains("never flushed"));
  CHECK_THAT(audit(Way::launcher, scenario("bursts 10001 no-flush")).err,
             Contains("had never waited") && Contains("It had never flushed"));
}

TEST_CASE("depth with a bound is no backlog") {
  const Words command =
      scenario(GENERATE("bursts 10000", "bursts 20000 20000 20000", "bursts 12000 12000 new-queues",
                        "sliding_window", "callback_chains", "flush_loop wait-every=1000",
                        "flush_loop wait-every=100 read", "many_queues queues=20"));
  const Words on_a_driver = ON_EITHER_DRIVER(command);
  CAPTURE(on_a_driver);
  check_no_findings(audit(Way::launcher, on_a_driver));
}

TEST_CASE("a climb above the bound is a backlog again") {
  const std::string queues = GENERATE("one-queue", "new-queues");
  const Audited run = audit(Way::launcher, scenario("bursts 11000 11000 20000 " + queues));
  CHECK(run.finding(Kind::backlog, "queue")["count"] == 20'000);
}

TEST_CASE("a device that falls behind is a backlog, in any order of completion", "[own-driver]") {
  const std::string order = GENERATE("", "out-of-order");
  const Audited run =
      audit(Way::launcher, on_fake("pace=50" + as_pocl, scenario("flush_loop " + order)));
  CHECK(run.kinds() == Kinds{Kind::backlog});
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["figures"]["proven"] == 15'000);
  // Out of order, nothing tells of the commands from before the layer began to ask.
  CHECK(backlog["count"] == (order.empty() ? 15'000 : 16'024));
  CHECK(mark_of(backlog["stack"][1]) == "flush loop");
  const double share = backlog["figures"]["finished_per_second"].get<double>() /
                       backlog["figures"]["enqueued_per_second"].get<double>();
  CHECK(share == Approx(0.5).margin(order.empty() ? 0.01 : 0.04));
}

TEST_CASE("later commands that overtake prove nothing about earlier ones", "[own-driver]") {
  const Words command = scenario("flush_loop out-of-order commands=1200");
  const Audited run = audit(Way::launcher, on_fake("pace=50 order=newest" + as_pocl, command),
                            {"max-in-flight=400"});
  CHECK(run.finding(Kind::backlog, "queue")["figures"]["proven"] == 500);
}

TEST_CASE("a device that keeps up is only unsynchronised, however it calls back", "[own-driver]") {
  const std::string script = GENERATE("", "callbacks=never", "callbacks=refused", "late=20000",
                                      "late=300", "fail_every=3");
  const std::string order = GENERATE("", "out-of-order");
  const std::string driver = GENERATE_COPY(as<std::string>(), "", as_pocl);
  CAPTURE(script, order, driver);
  const Audited run =
      audit(Way::launcher, on_fake("pace=100 " + script + driver, scenario("flush_loop " + order)));
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::unsynchronised});
  const Json note = run.finding(Kind::unsynchronised, "queue");
  CHECK(note["count"] == 30'000);
  CHECK(mark_of(note["stack"][1]) == "flush loop");
  CHECK_THAT(run.err, !Contains("possible"));
}

TEST_CASE("a real device that keeps up is only unsynchronised") {
  const Audited run = audit(Way::launcher, scenario("device_keeps_up"));
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::unsynchronised});
}

TEST_CASE("a short run with no wait is not unsynchronised", "[own-driver]") {
  check_no_findings(
      audit(Way::launcher, on_fake("pace=100", scenario("flush_loop commands=10000"))));
}

TEST_CASE("missing callbacks hide no backlog", "[own-driver]") {
  const std::string order = GENERATE("", "out-of-order");
  CHECK(audit(Way::launcher, on_fake("callbacks=never" + as_pocl, scenario("flush_loop " + order)))
            .finding(Kind::backlog, "queue")["count"] == 30'000);
}

TEST_CASE("waits bound a queue whose callbacks never come", "[own-driver]") {
  const std::string wait = GENERATE("", "read", "marker", "marker out-of-order");
  CAPTURE(wait);
  check_no_findings(audit(Way::launcher, on_fake("callbacks=never" + as_pocl,
                                                 scenario("flush_loop wait-every=2000 " + wait))));
}

TEST_CASE("aborted commands are no backlog", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("callbacks=never", scenario("aborted_batches")));
  check_clean(run);
  CHECK(run.report["processes"][0]["commands"] == 16'000);
}

TEST_CASE("markers and barriers pile up like any command", "[own-driver]") {
  const std::string order = GENERATE("", "out-of-order");
  const Json backlog = audit(Way::launcher, on_fake("", scenario("markers_and_barriers " + order)))
                           .finding(Kind::backlog, "queue");
  CHECK(backlog["count"] == 12'001);
  CHECK(site_mark(backlog) == "marker");
}

TEST_CASE("a backlog spread over many queues is one finding, even if they are released") {
  const bool released = GENERATE(false, true);
  const Words command = scenario(released ? "many_queues released" : "many_queues");
  const Audited run = audit(Way::launcher, ON_EITHER_DRIVER(command));
  CHECK(run.kinds() == (released ? Kinds{Kind::backlog, Kind::churn} : Kinds{Kind::backlog}));
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["figures"]["queues"] == 40);
  CHECK(backlog["count"].get<int>() == Approx(16'000).margin(40 * 32));
  CHECK(site_mark(backlog) == "fill on");
}

TEST_CASE("max-in-flight replaces the heuristic") {
  const Way way = EITHER_WAY;
  check_no_findings(audit(way, scenario("bursts 100 100"), {"max-in-flight=100"}));
  check_no_findings(audit(way, scenario("bursts 12000"), {"max-in-flight=12000"}));
  check_no_findings(audit(way, scenario("many_queues"), {"max-in-flight=400"}));
  const Audited run = audit(way, scenario("bursts 101 101 101 new-queues"), {"max-in-flight=100"});
  CHECK(run.finding(Kind::backlog, "queue")["figures"]["limit"] == 100);
  CHECK_THAT(run.err, Contains("past the limit of 100"));
}

TEST_CASE("a backlog survives the signal that ends it", "[linux]") {
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK, "--json", "report.json"} + scenario("killed_with_backlog"));
  REQUIRE(launcher.read_line() == "ready");
  ::kill(launcher.pid(), SIGTERM);
  launcher.wait();
  const Audited run = workspace.with_report(launcher.finish());
  CHECK(run.status == 128 + SIGTERM);
  CHECK(run.finding(Kind::backlog, "queue")["figures"]["depth"] == 12'000);
}

TEST_CASE("the layer's reference to an event of a deep queue does not show", "[own-driver]") {
  const std::string driver = GENERATE_COPY(as<std::string>(), "", as_pocl);
  check_no_findings(
      audit(Way::launcher, on_fake("pace=10" + driver, scenario("reference_counts_in_a_backlog"))));
}
