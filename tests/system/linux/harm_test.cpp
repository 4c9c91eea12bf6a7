// Programs with unusual habits run under clleak just as they do without it, and are still checked.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

void check_write_is_watched(Way way, const std::string& words) {
  CAPTURE(words);
  const Audited run = audit(way, on_fake("", scenario(words)));
  INFO(run.err);
  CHECK(run.status == 0);
  CHECK(run.kinds() == Kinds{Kind::host_memory});
  CHECK(site_mark(run.finding(Kind::host_memory, "buffer")) == "send");
  check_no_findings(audit(way, on_fake("", scenario(words + " fixed"))));
}

}  // namespace

TEST_CASE("a filter against process_vm_readv does no harm, and hides nothing",
          "[own-driver][plain-build][native]") {
  check_write_is_watched(EITHER_WAY, std::string("sandboxed ") + GENERATE("", "trap", "errno"));
}

TEST_CASE("under the launcher, a sandbox may kill for every unusual call",
          "[own-driver][plain-build][native]") {
  check_write_is_watched(Way::launcher, std::string("sandboxed strict ") + GENERATE("", "late"));
}

TEST_CASE("a process whose first thread has left has its lines and its checks",
          "[own-driver][plain-build][native]") {
  check_write_is_watched(EITHER_WAY, "main_thread_leaves");

  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK} + on_fake("", scenario("main_thread_leaves")));
  const Json process =
      workspace.report_on(std::stoi(launcher.read_line())).report["processes"].back();
  CHECK(process["command"].back() == "main_thread_leaves");
  CHECK(process["state"]["memory"] > 0);
}

TEST_CASE("a source is checked even where the kernel cannot read it for the layer",
          "[own-driver][plain-build][native]") {
  check_write_is_watched(
      Way::launcher, std::string("write_from_unusual_memory ") + GENERATE("", "no-descriptors"));
}

TEST_CASE("a callback that never comes costs no memory", "[own-driver][plain-build][native]") {
  const std::string words =
      std::string("callbacks_that_never_come ") + GENERATE("", "running", "command");
  CAPTURE(words);
  const Audited run = audit(Way::launcher, on_fake("callbacks=never", scenario(words)));
  check_clean(run);
  CHECK(std::stoi(run.out) < 1024);
}

TEST_CASE("a program may have more callback functions than the layer has stubs", "[own-driver]") {
  CHECK(audit(Way::launcher, on_fake("", scenario("many_different_callbacks"))).out == "4950");
}

TEST_CASE("a release destroys its buffer as soon as it would without clleak") {
  const Words command = scenario("count_late_destructions");
  CHECK(audit(Way::launcher, command).out == Workspace().run(command).out);
}

TEST_CASE("only PoCL 7 and later get no destructor callback", "[own-driver]") {
  const auto run_on = [](const std::string& version) {
    return audit(Way::launcher, on_fake("keeps=filled version=" + version,
                                        scenario("allocate_each_frame frames=20")));
  };
  const Audited unwatched = run_on("PoCL_7.1");
  CHECK(unwatched.status == 0);
  check_no_findings(unwatched);
  CHECK(run_on("PoCL_6.0").kinds() == Kinds{Kind::driver_held});
}
