// Growth of any shape, and contexts, queues and builds that pile up or turn over.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

Audited on_fake_driver(const std::string& words, const std::string& script = "") {
  return audit(Way::launcher, on_fake(script, scenario(words)));
}

}  // namespace

TEST_CASE("a hoard is growth if it starts late, follows a spike or ends in a read-back",
          "[own-driver]") {
  const std::string how =
      GENERATE("before=4000", "spike", "after=900", "before=2000 spike after=900",
               "spike spike-bytes=4", "spike spike-bytes=4096");
  CAPTURE(how);
  const Audited run = on_fake_driver("hoard_in_phases " + how);
  CHECK(run.kinds() == Kinds{Kind::growth});
  const Json growth = run.finding(Kind::growth, "buffer");
  CHECK(growth["count"].get<int>() == Approx(600).margin(25));
  CHECK(growth["bytes"] == 64 * growth["count"].get<int>());
  CHECK(site_mark(growth) == "phase");
}

TEST_CASE("a hoard from two paths counts only what was alive at once", "[own-driver]") {
  const auto counted = [](const std::string& words) {
    return on_fake_driver(words).finding(Kind::growth, "buffer")["count"].get<int>();
  };
  CHECK(counted("hoard_changes_hands") == Approx(100 + 144 - 48).margin(4));
  CHECK(counted("hoard_changes_hands keep") == 100 + 144);
}

TEST_CASE("such a rise is none with no commands in it, if it then stays level, or if it repeats",
          "[own-driver]") {
  const std::string how =
      GENERATE("before=700 between=0", "between=0 after=300", "after=2000",
               "before=2000 after=2000", "batches=2", "batches=3", "batches=5 before=500");
  CAPTURE(how);
  check_no_findings(on_fake_driver("hoard_in_phases " + how));
}

TEST_CASE("a hoard that is spread over several lines is growth at each", "[own-driver]") {
  Counts sites;
  for (const Json& growth : on_fake_driver("hoard_at_four_lines").findings(Kind::growth))
    sites[site_mark(growth)] = growth["count"];
  CHECK(sites == Counts{{"red", 60}, {"green", 60}, {"blue", 60}, {"alpha", 60}});
  check_no_findings(on_fake_driver("hoard_at_four_lines frames=30"));
  check_no_findings(on_fake_driver("hoard_at_four_lines between=0"));
}

TEST_CASE("one buffer that is made ever larger is growth", "[own-driver]") {
  const Audited run = on_fake_driver("ever_larger");
  CHECK(run.kinds() == Kinds{Kind::growth});
  const Json growth = run.finding(Kind::growth, "buffer");
  CHECK(growth["measure"] == "bytes");
  CHECK(growth["bytes"] == 200 << 20);
  CHECK(site_mark(growth) == "larger");
  CHECK_THAT(run.err, Contains("200 buffers made ever larger, up to 200.0 MiB at once"));
  CHECK(on_fake_driver("ever_larger leak").finding(Kind::leak, "buffer")["growth"]["bytes"] ==
        200 << 20);
}

TEST_CASE("a buffer that stays small, stops growing or is never used is no growth",
          "[own-driver]") {
  const std::string how = GENERATE("step=100000", "until=90 step=2000000", "between=0");
  CAPTURE(how);
  check_clean(on_fake_driver("ever_larger " + how));
}

TEST_CASE("kept transfer events count with the bytes that they covered") {
  const Json growth =
      audit(Way::launcher, scenario("keep_upload_events")).finding(Kind::growth, "event");
  CHECK(growth["count"] == 40);
  CHECK(growth["bytes"] == 40 * (4 << 20));
  CHECK(site_mark(growth) == "copy");
  check_no_findings(audit(Way::launcher, scenario("keep_upload_events bytes=4096")));
  check_no_findings(audit(Way::launcher, scenario("keep_upload_events at-once")));
}

TEST_CASE("about ten contexts or queues that pile up are growth", "[own-driver]") {
  const int requests = GENERATE(9, 10, 25);
  const std::string words = " requests=" + std::to_string(requests);
  const Json contexts =
      on_fake_driver("context_for_each_request keep" + words).finding(Kind::growth, "context");
  CHECK(contexts["count"] == requests);
  CHECK(site_mark(contexts) == "new context");
  const Json queues =
      on_fake_driver("queue_for_each_request" + words).finding(Kind::growth, "queue");
  CHECK(queues["count"] == requests);
  CHECK(site_mark(queues) == "own queue");
}

TEST_CASE("released contexts that a cache keeps are growth, with the cache's line") {
  const Audited run =
      audit(EITHER_WAY, ON_EITHER_DRIVER(scenario("context_for_each_request cache")));
  CHECK(run.kinds() == Kinds{Kind::growth});
  const Json growth = run.finding(Kind::growth, "context");
  CHECK(growth["count"] == 12);
  CHECK(related(growth, Role::holder) == Counts{{"cache", 12}});
  CHECK_THAT(
      run.err,
      Contains(
          "12 contexts piled up, although the program released them: programs keep them alive"));
}

TEST_CASE("contexts that are kept with no queue point to the cache that still uses them",
          "[own-driver]") {
  const Audited run = on_fake_driver("context_for_each_request keep cache");
  CHECK(related(run.finding(Kind::growth, "context"), Role::holder) == Counts{{"cache", 12}});
  CHECK_THAT(run.err, Contains("12 contexts piled up: cached programs seem to keep them alive"));
  const Json plain =
      on_fake_driver("context_for_each_request keep").finding(Kind::growth, "context");
  CHECK(related(plain, Role::holder).empty());
}

TEST_CASE("a few contexts, a set that is made once, a fan-out and a test suite are no growth",
          "[own-driver]") {
  const std::string words = GENERATE(
      "context_for_each_request keep requests=8", "context_for_each_request keep idle after=4",
      "context_for_each_request keep after=100", "context_for_each_request requests=29",
      "queue_for_each_request requests=8", "queue_for_each_request fan-out requests=32");
  CAPTURE(words);
  check_no_findings(on_fake_driver(words));
}

TEST_CASE("queues from two paths are growth only if nine were alive at once", "[own-driver]") {
  check_no_findings(on_fake_driver("replace_some_queues kept=8"));
  CHECK(on_fake_driver("replace_some_queues kept=9").kinds() == Kinds{Kind::growth});
}

TEST_CASE("a context and a queue for each of thirty requests are churn, and the run stays clean",
          "[own-driver]") {
  const Audited run = on_fake_driver("context_for_each_request requests=30");
  check_clean(run);
  CHECK(run.totals(Kind::churn) == Counts{{"context", 30}, {"queue", 30}});
  CHECK(site_mark(run.finding(Kind::churn, "context")) == "new context");
  CHECK_THAT(run.err, !Contains("memory rose"));
}

TEST_CASE("churn says how much memory each one costs, if that rises in step",
          "[own-driver][plain-build]") {
  const Audited run =
      on_fake_driver("context_for_each_request requests=40", "context_leak=2097152");
  CHECK(run.finding(Kind::churn, "context")["figures"]["memory_each"].get<double>() ==
        Approx(2 << 20).epsilon(0.2));
  CHECK_THAT(run.err, Contains("memory rose by about"));
}

TEST_CASE("thirty builds of the same source are churn", "[own-driver]") {
  const Json churn = on_fake_driver("build_for_each_request").finding(Kind::churn, "program");
  CHECK(churn["count"] == 30);
  CHECK(site_mark(churn) == "rebuild");
  const std::string how = GENERATE("requests=29", "requests=100 sources=100",
                                   "requests=100 options=100", "requests=100 sources=50");
  CAPTURE(how);
  check_no_findings(on_fake_driver("build_for_each_request " + how));
}
