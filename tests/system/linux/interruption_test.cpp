// The program ends, and its children run, as they would without clleak.
#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("exit() in a handler that has interrupted the layer still gives a report") {
  const Audited run = audit(EITHER_WAY, on_fake("", scenario("exit_in_handler finish")));
  CHECK(run.status == 7);
  CHECK(run.report["complete"] == true);
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 1}, {"context", 1}, {"queue", 1}});
}

TEST_CASE("a call that needs an interrupted call's lock ends the audit, not the program") {
  const auto [way, how] = GENERATE(table<Way, std::string>(
      {{Way::launcher, "cleans-up"}, {Way::layer, "cleans-up"}, {Way::launcher, "joins"}}));
  const Audited run = audit(way, on_fake("", scenario("exit_in_handler " + how)));
  CHECK(run.status == 7);
  CHECK(run.lacks(Kind::leak));
  CHECK(run.report["lost_records"] == true);
  REQUIRE(run.report["gaps"].size() == 1);
  CHECK_THAT(run.report["gaps"][0], Contains("a signal handler calls exit()"));
}

// The sanitizers' own allocators can hang in such a child.
TEST_CASE("a forked child can load a library while a plug-in calls OpenCL", "[plain-build]") {
  const Words plugins = {library("plugin"), library("other_plugin")};
  check_no_findings(audit(Way::launcher, on_fake("", scenario("fork_beside_plugin") + plugins +
                                                         Words{GENERATE("", "with-mutex")})));
}

TEST_CASE("LeakSanitizer finds nothing of the layer's in a forked child", "[plain-build][native]") {
  check_clean(audit(EITHER_WAY, on_fake("", {program("fork_under_asan")})));
}
