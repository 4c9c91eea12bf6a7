// What the layer asks the driver, and what it can then say. The lazy fake driver stands for those
// on which asking flushes.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

// The fake driver's tally under clleak, and for the bare program.
struct Tallied : Audited {
  Json tally;
  Json bare;

  [[nodiscard]] int by_layer(const char* what) const {
    return tally.at(what).get<int>() - bare.at(what).get<int>();
  }
  [[nodiscard]] int questions() const { return by_layer("callbacks") + by_layer("queries"); }
  [[nodiscard]] bool left_driver_alone() const { return tally == bare; }
};

Tallied tally(const std::string& script, const std::string& words, const Words& options = {}) {
  const Words command = on_fake("tally=1 " + script, scenario(words));
  const Workspace workspace;
  Tallied run{workspace.audit(Way::launcher, command, options), {}, {}};
  run.tally = Json::parse(run.out);
  run.bare = Json::parse(workspace.run(command).out);
  return run;
}

}  // namespace

TEST_CASE("an ordinary loop gets no event, callback or query of the layer's, on any driver",
          "[own-driver]") {
  const std::string driver = GENERATE_COPY(as<std::string>(), "lazy=1", "lazy=1" + as_pocl);
  const std::string loop = GENERATE(
      "rounds rounds=400 passes=5", "rounds rounds=3 passes=1024", "rounds rounds=20 read",
      "rounds rounds=20 write", "rounds rounds=9 passes=200 kib=4",
      "rounds rounds=9 passes=31 kib=1024", "rounds rounds=3 passes=1 kib=500000",
      "rounds rounds=20 chained", "rounds rounds=20 chained out-of-order",
      "rounds rounds=20 out-of-order kib=1", "rounds rounds=20 flush-every=1",
      "window_over_two_queues window=500", "spread_over_queues queues=4 passes=1000",
      "threads_in_rounds first=1 rounds=3", "threads_in_rounds first=1 rounds=3 own-queues");
  CAPTURE(driver, loop);
  Tallied run = tally(driver, loop);
  check_clean(run);
  run.tally["peak_bytes"] = run.bare["peak_bytes"];  // with threads it varies
  CHECK(run.tally == run.bare);
}

TEST_CASE("the layer starts to ask at 1,024 commands, 32 MiB, or half a limit of the user's",
          "[own-driver]") {
  const auto [quiet, more, option] = GENERATE(table<std::string, std::string, std::string>({
      {"passes=1024", "passes=1025", "quiet"},
      {"kib=1024 passes=32", "kib=1024 passes=33", "quiet"},
      {"passes=50", "passes=51", "max-in-flight=100"},
      {"kib=1024 passes=4", "kib=1024 passes=5", "max-held-bytes=8M"},
      {"passes=1024", "passes=1025", "max-in-flight=50000"},
  }));
  CAPTURE(more, option);
  CHECK(tally(as_pocl, "rounds " + quiet, {option}).left_driver_alone());
  CHECK(tally(as_pocl, "rounds " + more, {option}).by_layer("callbacks") == 1);
  const Tallied unknown = tally("", "rounds " + more, {option});
  CHECK(unknown.by_layer("events") == 1);
  CHECK(unknown.questions() == 0);
}

TEST_CASE("only the drivers on which it is known to be harmless get callbacks", "[own-driver]") {
  const auto [driver, is_harmless] = GENERATE(table<std::string, bool>({
      {"platform=rusticl", true},
      {"platform=clvk", true},
      {"platform=Intel(R)_OpenCL device=cpu", true},
      {"platform=Intel(R)_OpenCL", false},
      {"platform=Intel(R)_OpenCL_Graphics", false},
      {"platform=AMD_Accelerated_Parallel_Processing", false},
      {"platform=NVIDIA_CUDA", false},
      {"platform=unheard_of device=cpu", false},
  }));
  CAPTURE(driver);
  CHECK(tally(driver, "rounds passes=2000").questions() == (is_harmless ? 2000 - 1024 : 0));
}

TEST_CASE("a loop that never flushes is a backlog on a lazy driver, for one question",
          "[own-driver]") {
  const auto [loop, count, measure] = GENERATE(table<std::string, int, std::string>({
      {"passes=215 kib=8192", 215, "bytes"},
      {"passes=37 kib=8192", 37, "bytes"},
      {"passes=30000 kib=1", 30'000, "commands"},
      {"passes=30000", 30'000, "commands"},
      {"passes=11025", 11'025, "commands"},
      {"passes=15000 flush-once=1100", 15'000, "commands"},
      {"passes=30000 chained", 30'000, "commands"},
      {"passes=30000 kib=1 out-of-order", 30'000, "commands"},
  }));
  CAPTURE(loop);
  const Tallied run = tally("lazy=1 pace=100", "rounds " + loop);
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["severity"] == "error");
  CHECK(backlog["count"].get<int>() == Approx(count).margin(loop.ends_with("1100") ? 1100 : 0));
  CHECK(backlog["measure"] == measure);
  CHECK(mark_of(backlog["stack"][1]) == "pass");
  CHECK(run.by_layer("implied_flushes") == 1);
  CHECK(run.by_layer("callbacks") == 0);
  CHECK(run.by_layer("events") < 100);
  CHECK_THAT(run.err, Contains("possible backlog"));
}

TEST_CASE("the memory of a loop that never flushes still grows under clleak", "[own-driver]") {
  const Tallied run = tally("lazy=1 pace=100 keeps=used", "rounds passes=215 kib=8192");
  // The one question lets the first 37 passes go.
  CHECK(run.by_layer("peak_bytes") == -37 * (8 << 20));
  CHECK(run.finding(Kind::backlog, "queue")["figures"]["proven_bytes"] == 33 * (8 << 20));
  CHECK_THAT(run.err, Contains("piled up behind 215 commands not waited for") &&
                          Contains("at least 33 were unfinished at once, and held 264.0 MiB"));
}

TEST_CASE("the events that the layer keeps add nothing to the program's peak memory",
          "[own-driver]") {
  const std::string loop =
      GENERATE("rounds=5 passes=20 kib=8192", "rounds=5 passes=20 kib=8192 read",
               "rounds=5 passes=20 kib=8192 chained", "passes=200 kib=8192 flush-every=3");
  CAPTURE(loop);
  const Tallied run = tally("lazy=1 pace=100 keeps=used", "rounds " + loop);
  CHECK(run.by_layer("event_retains") > 0);
  CHECK(run.by_layer("peak_bytes") == 0);
}

TEST_CASE("a loop that only flushes is a backlog, and the layer flushes nothing", "[own-driver]") {
  const auto [loop, count] = GENERATE(table<std::string, int>({
      {"passes=30000 flush-every=1", 15'000},
      {"passes=30000 flush-every=100 out-of-order", 15'000},
      {"passes=200 kib=8192 flush-every=1", 100},
  }));
  CAPTURE(loop);
  const Tallied run = tally("lazy=1 pace=50", "rounds " + loop);
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["count"].get<int>() == Approx(count).epsilon(0.05));
  CHECK(mark_of(backlog["stack"][1]) == "pass");
  CHECK(run.by_layer("implied_flushes") == 0);
  CHECK(run.questions() < 600);
}

TEST_CASE("a loop whose device keeps up with its flushes has no error or warning", "[own-driver]") {
  const std::string loop =
      GENERATE("passes=30000 flush-every=1", "passes=40000 flush-every=8000",
               "passes=30000 flush-every=7 kib=1", "passes=30000 flush-every=50 out-of-order",
               "passes=400 kib=8192 flush-every=1", "passes=400 kib=8192 flush-every=20");
  const std::string device = GENERATE("", " lag=5");
  CAPTURE(loop, device);
  const Tallied run = tally("lazy=1 pace=100" + device, "rounds " + loop);
  check_clean(run);
  CHECK(run.findings(Kind::unsynchronised).size() == 1);
  CHECK(run.by_layer("implied_flushes") == 0);
  CHECK_THAT(run.err, !Contains("possible"));
}

TEST_CASE("flushes that are a threshold apart bound a loop, whatever the first answer was",
          "[own-driver]") {
  const Tallied run = tally("lazy=1 pace=100", "rounds passes=120000 flush-every=20000");
  check_clean(run);
  CHECK(run.by_layer("implied_flushes") == 1);
}

TEST_CASE("a device that keeps up with no flush is asked once for each threshold", "[own-driver]") {
  const Tallied run = tally("pace=100", "rounds passes=50000");
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::unsynchronised});
  CHECK(run.questions() == 4);
}

TEST_CASE("equal rounds past the threshold are bounded, and cost one question in all",
          "[own-driver]") {
  const Tallied run = tally("lazy=1 pace=100", "rounds rounds=4 passes=15000");
  check_no_findings(run);
  CHECK(run.questions() == 1);
}

TEST_CASE("with no proof, a long round is a note and no backlog", "[own-driver]") {
  const Tallied run = tally("lazy=1", "rounds passes=11024", {"show-notes"});
  CHECK(run.kinds() == Kinds{Kind::unsynchronised});
  CHECK(run.questions() == 0);
  CHECK_THAT(run.err, Contains("cannot tell how many") && !Contains("possible"));
}

TEST_CASE("a limit of the user's is proven on a lazy driver", "[own-driver]") {
  const Tallied run = tally("lazy=1", "rounds rounds=3 passes=160", {"max-in-flight=100"});
  CHECK(run.finding(Kind::backlog, "queue")["figures"]["limit"] == 100);
  CHECK(run.questions() == 1);
  check_no_findings(tally("lazy=1", "rounds rounds=3 passes=100", {"max-in-flight=100"}));
}

TEST_CASE("a device that lags by less than the limit does not pass it", "[own-driver]") {
  const std::string driver = GENERATE_COPY(as<std::string>(), "", as_pocl);
  check_clean(tally("pace=100 lag=90" + driver, "rounds passes=2000", {"max-in-flight=100"}));
}

TEST_CASE("a backlog that is spread over many queues is proven with no user event",
          "[own-driver]") {
  const std::string driver = GENERATE_COPY(as<std::string>(), "lazy=1", as_pocl);
  const std::string queues = GENERATE("", " released", " released queues=2000 passes=10");
  CAPTURE(driver, queues);
  const Tallied run = tally(driver, "spread_over_queues" + queues);
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["count"] > 15'000);
  CHECK(mark_of(backlog["stack"][1]) == "pass");
  CHECK(audit(Way::launcher,
              on_fake(driver + " pace=100", scenario("spread_over_queues flush-every=1" + queues)))
            .lacks(Kind::backlog));
}

TEST_CASE("threads that each wait in time are no backlog, however many they are", "[threads]") {
  const std::string work = GENERATE("rounds=0", "rounds=2", "rounds=0 own-queues",
                                    "first=30 passes=30 rounds=2 kib=1024");
  const Words command = ON_EITHER_DRIVER(scenario("threads_in_rounds gated " + work));
  CAPTURE(command);
  const Audited run = audit(Way::launcher, command);
  check_clean(run);
  CHECK(run.lacks(Kind::unsynchronised));
}

TEST_CASE("threads that never wait are added up, and so is any thread for a limit") {
  const Words never = scenario("threads_in_rounds gated rounds=0 no-wait");
  CHECK(audit(Way::launcher, ON_EITHER_DRIVER(never)).finding(Kind::backlog, "queue")["count"] ==
        16'000);
  const Words in_time = on_fake("", scenario("threads_in_rounds gated rounds=0 first=40"));
  CHECK(audit(Way::launcher, in_time, {"max-in-flight=100"}).kinds() == Kinds{Kind::backlog});
}

TEST_CASE("a window that is too long to keep in full still bounds both of its queues",
          "[own-driver]") {
  // Out of order, the fake driver would be slow to find a command that can run among so many.
  const auto [pace, order] =
      GENERATE(table<std::string, std::string>({{"", ""}, {" pace=100", " out-of-order"}}));
  const Words command = scenario("window_over_two_queues window=12000" + order);
  check_no_findings(audit(Way::launcher, on_fake("lazy=1" + pace, command)));
}

TEST_CASE("commands that were never waited for are the same warning on a fast device and a slow",
          "[own-driver]") {
  const std::string device =
      GENERATE_COPY(as<std::string>(), "lazy=1", "pace=100", "pace=100" + as_pocl);
  const auto [loop, count] = GENERATE(table<std::string, int>({
      {"rounds no-wait passes=5", 5},
      {"rounds no-wait passes=30000 kib=1 flush-every=1", 30'000},
      {"rounds no-wait passes=30000 chained out-of-order flush-every=1", 30'000},
      {"spread_over_queues released queues=1000 passes=2", 2000},
  }));
  CAPTURE(device, loop);
  const Audited run = audit(Way::launcher, on_fake(device, scenario(loop)));
  const Json warning = run.finding(Kind::unfinished_at_exit, "queue");
  CHECK(warning["count"] == count);
  CHECK(warning["figures"]["queues"] == (count == 2000 ? 1000 : 1));
  CHECK(mark_of(warning["stack"][1]) == "pass");
  CHECK_THAT(warning["summary"], Contains("never waited for"));
}

TEST_CASE("a wait reaches back through long chains, released queues, semaphores and frees",
          "[own-driver]") {
  const std::string words =
      GENERATE("rounds passes=30000 chained out-of-order flush-every=1", "released_queues_joined",
               "last_command profiled", "last_command semaphore", "last_command blocking-free");
  const std::string driver = GENERATE_COPY(as<std::string>(), "", as_pocl);
  CAPTURE(words, driver);
  check_clean(audit(Way::launcher, on_fake("pace=100" + driver, scenario(words))));
}

TEST_CASE("a running or killed process says what is merely not waited for",
          "[own-driver][layer-alone]") {
  const Workspace workspace;
  Subprocess process =
      workspace.start(on_fake("lazy=1", scenario("rounds no-wait passes=700 kib=1 meet")),
                      {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  const Audited running = workspace.report_on(process.pid());
  CHECK(running.report["processes"][0]["state"]["depth"] == 700);
  CHECK(running.report["processes"][0]["state"]["proven_depth"] == 0);
  CHECK_THAT(running.err, Contains("700 commands not waited for, holding 700.0 KiB"));
  CHECK_THAT(workspace.run({CLLEAK, "top", std::to_string(process.pid())}).out,
             Contains("700") && Contains("(not waited for)"));

  ::kill(process.pid(), SIGKILL);
  process.wait();
  CHECK(workspace.report_on(process.pid()).totals(Kind::unfinished_at_exit) ==
        Counts{{"queue", 700}});
}

TEST_CASE("launches that merely repeat still hold their buffer, and notice its release",
          "[own-driver][layer-alone]") {
  const Workspace workspace;
  Subprocess process = workspace.start(on_fake("lazy=1", scenario("repeated_launches meet")),
                                       {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  CHECK(workspace.report_on(process.pid()).report["processes"][0]["state"]["held_bytes"] == 1000);
  CHECK_THAT(process.finish().err, Contains(clean_end_with_layer_alone));

  const Audited stale =
      audit(Way::launcher, on_fake("", scenario("repeated_launches stale")), {"on-misuse=block"});
  CHECK(site_mark(stale.finding(Kind::use_after_release, "buffer")) == "repeat");
}

TEST_CASE("a lazy driver that runs into a memory cap is a backlog with no question asked",
          "[own-driver]") {
  const Audited run =
      audit(Way::launcher, on_fake("lazy=1 cap=200000000", scenario("rounds kib=8192")));
  CHECK(run.status == 128 + SIGKILL);
  CHECK_THAT(run.finding(Kind::backlog, "queue")["summary"],
             Contains("184.0 MiB of released memory piled up behind 23 commands not waited for"));
}

TEST_CASE("each demo gives its finding on the lazy driver", "[own-driver]") {
  const auto kinds_of = [](const Words& command) {
    return audit(Way::launcher, on_fake("lazy=1 pace=20", command)).kinds();
  };
  CHECK(kinds_of({demo("extra_retain")}) == Kinds{Kind::leak});
  CHECK(kinds_of({demo("lost_across_functions")}) == Kinds{Kind::leak});
  CHECK(kinds_of({demo("flush_only")}) == Kinds{Kind::backlog});
  CHECK(kinds_of({demo("flush_only"), "--finish-every", "1000"}).empty());
  CHECK(kinds_of({demo("allocate_in_loop")}) == Kinds{Kind::churn});
  CHECK(kinds_of({demo("vector_add")}).empty());
}
