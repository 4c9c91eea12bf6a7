// The text gives each cause once, and the JSON and --verbose keep every finding.
#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("a set-up that is never torn down is one entry") {
  const Audited run = audit(EITHER_WAY, scenario("hand_over"));
  CHECK(run.kinds() == Kinds{Kind::leak, Kind::leak});
  CHECK(occurrences(run.err, "error: ") == 1);
  CHECK_THAT(run.err, Contains("1 context and 1 buffer (8 B) set up once and never released") &&
                          Contains("1 context from clRetainContext") &&
                          Contains("--verbose shows"));
  CHECK(occurrences(audit(Way::launcher, scenario("hand_over"), {"verbose"}).err, "error: ") == 2);
}

TEST_CASE("leaks from different lines stay apart") {
  const Audited run = audit(Way::launcher, scenario("wrapped_leak table"));
  CHECK(occurrences(run.err, "error: ") == 2);
  CHECK_THAT(run.err, InOrder("  fix  ", "  callers "));
}

TEST_CASE("after a death, what grew comes first and the set-up is one entry") {
  const std::string frames = GENERATE("frames=100", "frames=400");  // the second is also growth
  const Audited run = audit(Way::launcher, scenario("wrapped_leak table die " + frames));
  INFO(run.err);
  CHECK(run.findings(Kind::live_at_death).size() == 5);
  CHECK(occurrences(run.err, "warning: ") == 2);
  CHECK_THAT(run.err, InOrder("where   draw_frame", "1 context, 1 queue and 2 buffers"));
  CHECK_THAT(run.err, Contains("each made once") && Contains("00 buffers"));
}

TEST_CASE("notes for one cause are one line") {
  const Audited run = audit(Way::launcher, scenario("wrapped_null_handle again"));
  CHECK(run.kinds() == Kinds{Kind::null_handle, Kind::null_handle});
  CHECK(occurrences(run.err, "note: ") == 1);
  CHECK_THAT(run.err, Contains("got NULL for a memory object (2 times), from 2 sites"));
}

TEST_CASE("verbose has every frame of every path") {
  const Audited run = audit(Way::launcher, {demo("lost_across_functions")}, {"verbose"});
  const Json leak = run.finding(Kind::leak, "buffer");
  for (const Json& path : leak["related"]) {
    for (const Json& frame : path["stack"])
      CHECK_THAT(run.err, Contains(frame["file"].get<std::string>() + ":" + frame["line"].dump()));
  }
  CHECK_THAT(run.err, !Contains("--verbose") && !Contains("more path"));
}
