// Memory that is not the program's objects: driver-growth and driver-held.
#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("allocating in the loop on a driver that leaks is churn and driver-growth",
          "[own-driver][plain-build]") {
  const Audited run =
      audit(EITHER_WAY, on_fake("device=cpu leak=65536", scenario("allocate_each_frame")));
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::driver_growth, Kind::churn});
  const Json note = run.finding(Kind::driver_growth, "context");
  CHECK(note["stack"] == Json::array());
  CHECK(note["bytes"].get<double>() == Approx(750 * 65536).epsilon(0.1));
}

TEST_CASE("the program's own heap looks the same, and the note says so") {
  const Audited run = audit(Way::launcher, scenario("heap_growth"));
  CHECK(run.kinds() == Kinds{Kind::driver_growth});
  CHECK_THAT(run.err, Contains("the driver or the program's own heap\n") &&
                          Contains("Run again with --heap"));
}

TEST_CASE("memory that levels off, or that has another cause, is no driver-growth") {
  const Words command = GENERATE(
      scenario("heap_growth until=1500"), on_fake("device=cpu", scenario("allocate_each_frame")),
      on_fake("device=cpu", scenario("hoard_buffers")),
      on_fake("device=cpu keeps=filled", scenario("allocate_each_frame")),
      on_fake("device=cpu", scenario("map_and_release passes=400")), scenario("bursts 60000"),
      scenario("hoard_events frames=100000"));
  CAPTURE(command);
  CHECK(audit(Way::launcher, command).lacks(Kind::driver_growth));
}

TEST_CASE("a buffer that a fill command keeps for good is driver-held", "[own-driver]") {
  const std::string device = GENERATE("device=gpu", "device=intel-gpu");
  const Audited run = audit(
      EITHER_WAY, on_fake(device + " keeps=filled", scenario("allocate_each_frame frames=20")));
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::driver_held});
  const Json held = run.report["findings"][0];
  CHECK(held["count"] == 20);
  CHECK(held["bytes"] == 20 * (64 << 10));
  CHECK(site_mark(held) == "buffer");
}

TEST_CASE("memory that is destroyed, or still needed, is not driver-held") {
  const Words command =
      GENERATE(scenario("allocate_each_frame"), scenario("exit_behind_gate"),
               scenario("ends_with_an_unmap"), on_fake("", scenario("exit_without_waiting")),
               on_fake("callbacks=never", scenario("use_and_release sub-buffer")));
  CAPTURE(command);
  CHECK(audit(Way::launcher, command).lacks(Kind::driver_held));
}

TEST_CASE("on Intel's GPU driver, memory in use gets no destructor callback", "[own-driver]") {
  const std::string use = GENERATE("copy", "sub-buffer");
  CHECK(audit(Way::launcher, on_fake("device=intel-gpu", scenario("use_and_release " + use)))
            .status == 23);
}

TEST_CASE("a driver that gives no events, or refuses them, changes nothing for the program",
          "[own-driver]") {
  const auto [events, output] = GENERATE(table<std::string, std::string>(
      {{"null", "0 null\n"}, {"untouched", "0 untouched\n"}, {"refused", "-5 untouched\n"}}));
  const Words command = on_fake("events=" + events + GENERATE(std::string(), as_pocl),
                                scenario("odd_events") + Words{GENERATE("", "out-of-order")});
  CAPTURE(command);
  const Audited run = audit(Way::launcher, command);
  // The program's own request for an event is refused too, with CL_OUT_OF_RESOURCES.
  CHECK(run.status == 0);
  CHECK(run.verdict() == (events == "refused" ? "findings" : "clean"));
  CHECK(run.totals(Kind::out_of_memory) == (events == "refused" ? Counts{{"queue", 1}} : Counts{}));
  CHECK(run.out == output);
  CHECK(run.report["processes"].back()["commands"] == (events == "refused" ? 3002 : 3003));
}
