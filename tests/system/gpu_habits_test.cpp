// What GPU drivers do, on the fake driver.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("images share memory only if their own bytes meet, whatever CL_MEM_SIZE says",
          "[own-driver]") {
  const std::string script = GENERATE("image_size=padded", "image_size=zero");
  for (const char* apart : {"offset=1024", "pitch=128 offset=64", "pitch=128 offset=1984"})
    check_no_findings(run_on_fake(script, std::string("images_on_one_frame ") + apart));
  for (const char* shared : {"offset=1020", "pitch=128 offset=60", "pitch=128 offset=1980"}) {
    const Audited run = run_on_fake(script, std::string("images_on_one_frame ") + shared);
    CHECK(run.finding(Kind::host_memory, "image")["severity"] == "warning");
  }
}

TEST_CASE("an image has the size of its description", "[own-driver]") {
  const Audited run = run_on_fake(GENERATE("image_size=padded", "image_size=zero"), "hoard_images");
  CHECK(run.finding(Kind::growth, "image")["bytes"] == 160 << 20);
  CHECK(run.report["processes"][0]["peak"]["bytes"] == (160 << 20) + 1024);
}

TEST_CASE("a vendor's descriptor is not taken for the memory", "[own-driver]") {
  check_no_findings(
      run_on_fake("", std::string("buffers_from_descriptors bit=") + GENERATE("29", "31")));
  CHECK(run_on_fake("", "buffers_from_descriptors bit=0").kinds() == Kinds{Kind::host_memory});
}

TEST_CASE("a release that waits for a user event is blocked", "[own-driver]") {
  const auto [what, object] =
      GENERATE(table<std::string, std::string>({{"queue", "queue"}, {"memory", "buffer"}}));
  const Words quarantine = GENERATE(Words{}, Words{"--quarantine"});
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK, "--json=report.json"} + quarantine +
                      on_fake("release_waits=" + what, scenario("release_behind_gate")));
  const int pid = std::stoi(launcher.read_line());
  workspace.await_finding(pid, Kind::blocked);
  ::kill(pid, SIGKILL);
  const Json hang = workspace.with_report(launcher.finish()).finding(Kind::blocked, object);
  CHECK(hang["reason"] == "user-event");
  CHECK(site_mark(hang) == "release " + what);
  CHECK(related(hang, Role::enqueued) == Counts{{"gated", 1}});
  CHECK(related(hang, Role::created) == Counts{{"gate", 1}});
}

TEST_CASE("a release that has returned is not blocked, and is no wait", "[own-driver]") {
  const Workspace workspace;
  Subprocess launcher = workspace.start(Words{CLLEAK, "--json=report.json"} +
                                        on_fake("", scenario("release_behind_gate")));
  const int pid = std::stoi(launcher.read_line());
  REQUIRE(launcher.read_line() == "released");
  CHECK(workspace.report_on(pid).lacks(Kind::blocked));
  CHECK(workspace.with_report(launcher.finish()).kinds() == Kinds{Kind::unfinished_at_exit});
}

TEST_CASE("memory that is destroyed inside its release is no backlog", "[own-driver]") {
  check_clean(run_on_fake("release_waits=memory", "release_each_temporary"));
  CHECK(run_on_fake("", "release_each_temporary").findings(Kind::backlog).size() == 1);
}

TEST_CASE("an unknown function of any name may return a dead handle, and is no gap",
          "[own-driver]") {
  check_no_findings(run_on_fake("", "unknown_function_reuses_address fixed"));
  const Audited run = audit(Way::launcher, on_fake("", scenario("unknown_function_reuses_address")),
                            {"on-misuse=block"});
  CHECK(site_mark(run.finding(Kind::over_release, "buffer")) == "again");
  CHECK(run.report["gaps"].empty());
}

TEST_CASE("a missing flush is the cause of a hang only on a driver that may need it",
          "[own-driver]") {
  const auto [platform, needs_flush] =
      GENERATE(table<std::string, bool>({{"clvk", true},
                                         {"unheard_of", true},
                                         {"Portable_Computing_Language", false},
                                         {"rusticl", false},
                                         {"AMD_Accelerated_Parallel_Processing", false},
                                         {"Intel(R)_OpenCL_Graphics", false}}));
  CAPTURE(platform);
  const Workspace workspace;
  Subprocess launcher = workspace.start(
      Words{CLLEAK, "--json=report.json"} +
      on_fake("hangs=1 platform=" + platform, scenario("wait_through_unflushed_queue")));
  const int pid = std::stoi(launcher.read_line());
  workspace.await_finding(pid, Kind::unflushed_wait);
  // The cause is written just after that finding.
  for (int tries = 0; needs_flush && tries < 2000 && workspace.report_on(pid).lacks(Kind::blocked);)
    ++tries;
  ::kill(pid, SIGKILL);
  const Audited run = workspace.with_report(launcher.finish());
  CHECK(occurrences(run.err, "that nothing has flushed") == (needs_flush ? 1 : 0));
  for (const Json& hang : run.findings(Kind::blocked)) {
    CHECK(hang["severity"] == (needs_flush ? "warning" : "note"));
    CHECK(related(hang, Role::enqueued).contains("fill"));
  }
}

TEST_CASE("error -6 may be the device's, and the largest allocation may be no limit",
          "[own-driver]") {
  const auto cause_on = [](const std::string& script) {
    return run_on_fake(script, "allocate_until_refused").err;
  };
  CHECK_THAT(cause_on("full_is_host=1 memory=4000000000 largest=1000000"),
             Contains("The request alone is above"));
  CHECK_THAT(cause_on("full_is_host=1 memory=1000000000"), Contains("The device is full"));
  CHECK_THAT(cause_on("full_is_host=1 memory=8000000000 taken=7000000000"),
             Contains("Either device or host memory"));
  CHECK_THAT(cause_on("memory=1000000000 largest=1000000 grants_more=1"),
             Contains("The device is full") && Contains("though it has granted 400.0 MiB") &&
                 !Contains("will not help"));
}
