// growth, churn and the histories.
#include <algorithm>
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("events hoarded in a list are growth, though all are released") {
  const Audited run = audit(EITHER_WAY, scenario("hoard_events"));
  CHECK(run.status == 0);
  CHECK(run.verdict() == "findings");
  CHECK(run.kinds() == Kinds{Kind::growth});
  const Json growth = run.finding(Kind::growth, "event");
  CHECK(growth["severity"] == "warning");
  CHECK(growth["count"] == 5000);
  CHECK(growth["figures"]["live"] == 0);
  CHECK(growth["figures"]["per_hour"] > 0);
  CHECK(mark_of(growth["stack"][1]) == "hoard");
}

TEST_CASE("a few objects are growth only if they are large") {
  const Json growth =
      audit(Way::launcher, scenario("hoard_buffers")).finding(Kind::growth, "buffer");
  CHECK(growth["bytes"] == 40 * (4 << 20));
  CHECK(site_mark(growth) == "buffer");
  check_no_findings(audit(Way::launcher, scenario("hoard_buffers bytes=4096")));
}

TEST_CASE("a pool, a cache, a capped list and a short list are no growth") {
  const Words command = scenario(
      GENERATE("pool", "warming_cache", "hoard_events keep=2000", "hoard_events frames=100"));
  CAPTURE(command);
  check_no_findings(audit(Way::launcher, command));
}

TEST_CASE("a leak absorbs the growth at its site, unless it is excused") {
  const Audited run =
      without_memory_kept_by_events(audit(Way::launcher, scenario("hoard_events leak=1")));
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK_THAT(run.err, Contains("the same line also had 5,000 events alive at once"));
  REQUIRE(run.report["absorbed"].size() == 1);
  CHECK(run.report["absorbed"][0]["kind"] == "growth");
  CHECK(run.report["absorbed"][0]["count"] == 5000);
  const Audited excused =
      audit(Way::launcher, scenario("hoard_events leak=1"), {"leaks=recurring"});
  CHECK(without_memory_kept_by_events(excused).kinds() == Kinds{Kind::growth, Kind::leak});
}

TEST_CASE("events kept until the process is killed get a full report", "[layer-alone]") {
  const Workspace workspace;
  Subprocess process = workspace.start(scenario("hoard_events meet"), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  ::kill(process.pid(), SIGKILL);
  process.wait();
  const Audited run = workspace.report_on(process.pid());
  CHECK(run.kinds().at(0) == Kind::growth);
  CHECK(run.finding(Kind::growth, "event")["figures"]["live"] == 5000);
  CHECK(run.totals(Kind::live_at_death).at("event") == 5000);
  CHECK(run.report["processes"][0].contains("history"));
}

TEST_CASE("the same large allocation in every frame is churn") {
  const Audited run = audit(EITHER_WAY, scenario("allocate_each_frame"));
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::churn});
  const Json churn = run.finding(Kind::churn, "buffer");
  CHECK(churn["count"] == 1000);
  CHECK(churn["bytes"] == 1000 * (64 << 10));
  CHECK(site_mark(churn) == "buffer");
}

TEST_CASE("small, few or ever different allocations are no churn", "[own-driver]") {
  const std::string how = GENERATE("bytes=2048 frames=20000", "bytes=1000000 frames=99", "varied");
  CAPTURE(how);
  check_no_findings(audit(Way::launcher, on_fake("", scenario("allocate_each_frame " + how))));
}

TEST_CASE("the history follows objects, queues and memory, and stays small", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("hoard_events frames=100000")));
  const Json history = run.report["processes"][0]["history"];
  const std::size_t size = history["microseconds"].size();
  CHECK(size >= 64);
  CHECK(size <= 256);
  CHECK(std::is_sorted(history["microseconds"].begin(), history["microseconds"].end()));
  CHECK(history["calls"].back() == 100'003);
  CHECK(history["memory"].size() == size);
  CHECK(history["memory"][size / 2] > history["memory"][0]);

  const auto highest = [](const Json& series) {
    return *std::max_element(series.begin(), series.end());
  };
  std::map<std::string, Json> objects;
  for (const Json& type : history["objects"]) objects[type["object"]] = type;
  CHECK(objects.size() == 4);
  CHECK(highest(objects["buffer"]["bytes"]) == 1024);
  CHECK(highest(objects["event"]["count"]) > 98'000);
  CHECK(objects["event"]["count"].back() == 0);

  REQUIRE(history["queues"].size() == 1);
  const Json queue = history["queues"][0];
  CHECK(mark_of(queue["created"][0]) == "queue");
  CHECK(queue["first"].get<std::size_t>() + queue["depth"].size() == size);
  CHECK(highest(queue["depth"]) == 50);
  CHECK(highest(history["depth"]) == 50);
}
