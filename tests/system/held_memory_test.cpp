// backlog by the bytes that unfinished commands hold.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

namespace {
constexpr std::uint64_t mib = 1 << 20;
}

TEST_CASE("create, map, unmap and release with no wait is a backlog by bytes") {
  const Words command = ON_EITHER_DRIVER(scenario("map_and_release"));
  if (skip_if_unable_to_run(command)) return;
  const Audited run = audit(EITHER_WAY, command);
  CHECK(run.status == 23);
  CHECK(run.kinds() == Kinds{Kind::backlog, Kind::churn});
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["bytes"] == 320 * mib);
  CHECK(backlog["count"] == 321);
  CHECK(site_mark(backlog) == "unmap");
}

TEST_CASE("a filter loop that never reads back is a backlog by bytes within 37 passes") {
  const Audited run = audit(Way::launcher, ON_EITHER_DRIVER(scenario("filter_loop")));
  CHECK(run.kinds() == Kinds{Kind::backlog});
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["bytes"] == 37 * 8 * mib);
  CHECK(backlog["kernels"] == Words{"invert"});
  CHECK(site_mark(backlog) == "launch");
}

TEST_CASE("transfers and kernel arguments hold released memory") {
  const std::string use = GENERATE("write", "copy", "argument", "sub-buffer", "copy out-of-order");
  const Words command = ON_EITHER_DRIVER(scenario("use_and_release " + use));
  if (skip_if_unable_to_run(command)) return;
  CAPTURE(command);
  CHECK(audit(Way::launcher, command).finding(Kind::backlog, "queue")["bytes"] == 320 * mib);
}

TEST_CASE("memory that is bounded, or that no command needs, is no backlog") {
  const Words command =
      scenario(GENERATE("map_and_release wait-every=10", "map_and_release passes=31",
                        "map_and_release passes=480 wait-every=160", "filter_loop wait-every=1",
                        "use_and_release", "release_a_model"));
  const Words on_a_driver = ON_EITHER_DRIVER(command);
  if (skip_if_unable_to_run(on_a_driver)) return;
  CAPTURE(on_a_driver);
  check_clean(audit(Way::launcher, on_a_driver));
}

TEST_CASE("from 64 MiB, released memory behind unfinished commands is a warning") {
  const int passes = GENERATE(32, 128);
  const Words command =
      ON_EITHER_DRIVER(scenario("map_and_release passes=" + std::to_string(passes)));
  if (skip_if_unable_to_run(command)) return;
  const Audited run = audit(Way::launcher, command);
  CHECK(run.status == 0);
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["severity"] == "warning");
  CHECK(backlog["bytes"] == 2 * mib * passes);
  CHECK(site_mark(backlog) == "unmap");
}

TEST_CASE("a small backlog needs proof, or a driver that cannot be asked and was never flushed",
          "[own-driver]") {
  const auto [script, words, is_backlog] = GENERATE(table<std::string, std::string, bool>({
      {"pace=0" + as_pocl, "", true},
      {"pace=100" + as_pocl, "", false},
      {"lazy=1 pace=100", "", true},
      {"lazy=1 pace=100", "flush", false},
      {"lazy=1 pace=0", "flush", true},
      {"lazy=1 pace=0", "wait-every=1", false},
      {"lazy=1 pace=0", "passes=200 wait-every=50", false},
  }));
  CAPTURE(script, words);
  const Audited run = audit(Way::launcher, on_fake(script, scenario("fill_and_release " + words)));
  CHECK(run.verdict() == (is_backlog ? "findings" : "clean"));
  if (!is_backlog) return;
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["severity"] == "warning");
  CHECK(site_mark(backlog) == "fill buffer");
  CHECK(backlog["figures"].contains("unflushed_bytes") == (script == "lazy=1 pace=100"));
}

TEST_CASE("a pool that keeps buffers for unwaited commands points to those commands",
          "[own-driver]") {
  const auto [words, kind] =
      GENERATE(table<std::string, Kind>({{"", Kind::leak},
                                         {"poll", Kind::leak},
                                         {"wait-at-end", Kind::growth},
                                         {"reuse wait-at-end", Kind::leak}}));
  CAPTURE(words);
  const Audited run = audit(Way::launcher, on_fake("", scenario("pool_behind_commands " + words)));
  const Json finding = run.finding(kind, "buffer");
  CHECK(related(finding, Role::enqueued) == Counts{{"pooled", 37}});
  CHECK_THAT(finding["advice"].get<std::string>(), StartsWith("Wait for those commands"));
  CHECK_THAT(run.err, Contains("and there were 37 commands not waited for"));
}

TEST_CASE("with no sign of a pool, a leak keeps its own advice", "[own-driver]") {
  const Json leak = audit(Way::launcher, on_fake("", scenario("pool_behind_commands no-pool")))
                        .finding(Kind::leak, "buffer");
  CHECK_THAT(leak["advice"].get<std::string>(), StartsWith("Call clReleaseMemObject"));
  check_clean(audit(Way::launcher, on_fake("", scenario("pool_behind_commands fixed"))));
  const std::string words = GENERATE("no-pool wait-at-end", "reuse fixed");
  CHECK_THAT(audit(Way::launcher, on_fake("", scenario("pool_behind_commands " + words))).err,
             Contains("37 buffers") && !Contains("not waited for"));
}

TEST_CASE("max-held-bytes replaces the heuristic") {
  if (skip_for_lack_of(Feature::early_unmap)) return;
  const Way way = EITHER_WAY;
  check_clean(audit(way, scenario("map_and_release"), {"max-held-bytes=320M"}));
  check_clean(audit(way, scenario("map_and_release wait-every=10"), {"max-held-bytes=20M"}));
  const Audited run = audit(way, scenario("map_and_release wait-every=10"), {"max-held-bytes=19M"});
  CHECK(run.finding(Kind::backlog, "queue")["bytes"] == 20 * mib);
  CHECK_THAT(run.err, Contains("past the limit of 19.0 MiB"));
}

TEST_CASE("a backlog that runs into a memory cap is still found") {
  const Words command = GENERATE(take(
      on_linux ? 3 : 2, values({on_fake("device=cpu cap=100000000", scenario("map_and_release")),
                                on_fake("cap=1000000000", scenario("map_and_release passes=1000")),
                                scenario("run_into_a_cap")})));
  CAPTURE(command);
  const Audited run = audit(Way::launcher, command);
  CHECK(run.status == 128 + SIGKILL);
  CHECK(run.kinds().at(0) == Kind::backlog);
  CHECK(run.finding(Kind::backlog, "queue")["bytes"] > 90 * mib);
}

TEST_CASE("a death with little held is no backlog", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("cap=20000000", scenario("map_and_release")));
  CHECK(run.status == 128 + SIGKILL);
  CHECK(run.lacks(Kind::backlog));
}
