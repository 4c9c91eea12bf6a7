// Which of many objects leaked, and stopping a debugger there.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("a leak has the serials of its first ten objects, the same in every run") {
  const Workspace workspace;
  const Words command = scenario("library_leaks");
  const Audited run = workspace.audit(EITHER_WAY, command);
  // The session takes the first three.
  CHECK(run.findings(Kind::leak).at(0)["serials"] == std::vector{4, 5, 6});
  CHECK(run.findings(Kind::leak).at(1)["serials"] == std::vector{7});
  CHECK_THAT(run.err,
             Contains("clCreateBuffer; serials 4, 5, 6\n") &&
                 Contains("clleak --break-at 4 gdb --args " + command[0] + " library_leaks\n"));

  Words many = {program("first_build")};
  many.resize(13, "own");
  CHECK(workspace.audit(Way::launcher, many).finding(Kind::leak, "buffer")["serials"] ==
        std::vector{2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST_CASE("with --break-at, gdb stops at that creation, with the program's variables",
          "[own-driver][plain-build][linux]") {
  const Workspace workspace;
  const Words command = scenario("one_of_many");
  const Json leak =
      workspace.audit(Way::launcher, on_fake("", command)).finding(Kind::leak, "buffer");
  REQUIRE(leak["serials"].size() == 1);
  const Result session =
      workspace.run(on_fake("", Words{CLLEAK, "--break-at", leak["serials"][0].dump(), "gdb", "-nx",
                                      "-batch", "-ex", "run", "-ex", "frame function one_of_many",
                                      "-ex", "print job", "-ex", "continue", "--args"} +
                                    command));
  CHECK_THAT(session.out,
             Contains("SIGTRAP") && Contains("$1 = 737\n") && Contains("exited normally"));
  CHECK_THAT(session.err, Contains("1 buffer (64 B) never released"));
}

TEST_CASE("an enqueue raises SIGTRAP too, and a serial that is never reached is named",
          "[own-driver]") {
  const Words command = on_fake("", scenario("one_of_many"));
  const Audited stopped = audit(Way::launcher, command, {"break-at=5"});
  CHECK(stopped.status == 128 + SIGTRAP);
  CHECK(stopped.report["processes"].back()["objects"] == 4);
  CHECK_THAT(audit(Way::launcher, command, {"break-at=2004"}).err,
             Contains("--break-at 2004 was never reached; the last serial was 2003"));
  CHECK_THAT(Workspace().run({CLLEAK, "--break-at=0", "true"}).err,
             Contains("break-at takes a number from 1"));
}
