// The public headers.
#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("a named object shows its name, as text") {
  const Audited run = audit(EITHER_WAY, scenario("named_objects") + Words{"weights\x1b[2J"});
  CHECK(run.finding(Kind::leak, "buffer")["names"] == Words{"weights\x1b[2J"});
  CHECK_THAT(run.err, Contains(R"(history named weights\x1b[2J)"));
  CHECK(audit(Way::launcher, scenario("named_objects bias twice"), {"on-misuse=block"})
            .finding(Kind::over_release, "buffer")["names"] == Words{"bias"});
}

TEST_CASE("ignored objects are no leak and no growth, and are counted") {
  const Audited run = without_memory_kept_by_events(audit(EITHER_WAY, scenario("ignored_objects")));
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK(run.finding(Kind::leak, "buffer")["bytes"] == 1100);
  CHECK_THAT(run.err, Contains("1,001 live objects ignored"));
}

TEST_CASE("a mark tells what is still alive, and without the layer nothing does anything") {
  const Audited run = audit(EITHER_WAY, scenario("marks"));
  check_no_findings(run);
  CHECK(run.out ==
        "active 1\n1 OpenCL object still alive:\n  buffer 'kept' of 64 B from clCreateBuffer\n4 "
        "since the start\n");
  CHECK(Workspace().run(scenario("marks")).out == "active 0\n0 since the start\n");
  CHECK(Workspace().run(scenario("ignored_objects")).status == 0);
}

TEST_CASE("the API starts nothing, and works before the first OpenCL call") {
  const Words command =
      GENERATE(take(on_linux ? 2 : 1, values({scenario("api_comes_first vendors"),
                                              on_fake("", scenario("api_comes_first fork"))})));
  const Audited run = Workspace().audit(EITHER_WAY, command, {}, {{"LATE_VENDORS", fake_vendors}});
  check_no_findings(run);
  CHECK(run.out == "active 1\nfake, 3 alive\n");
}

TEST_CASE("the Catch2 listener fails exactly the test case that leaked") {
  const Audited run = audit(Way::launcher, {program("listened_tests")});
  CHECK((run.status == 1 || run.status == 42));  // which one depends on Catch2's version
  CHECK(occurrences(run.out, "FAILED") == 1);
  CHECK_THAT(run.out, Contains("forgets a buffer") &&
                          Contains("buffer of 64 B from clCreateBuffer") &&
                          Contains("test cases: 3 | 2 passed | 1 failed"));
  CHECK(run.finding(Kind::leak, "buffer")["names"] == Words{"forgets a buffer"});
  CHECK(run.finding(Kind::leak, "buffer")["tests"] == Words{"forgets a buffer"});
  CHECK(occurrences(audit(Way::launcher, {program("listened_tests"), "-r", "junit"}).out,
                    "<failure") == 1);
  CHECK(Workspace().run({program("listened_tests")}).status == 0);
}
