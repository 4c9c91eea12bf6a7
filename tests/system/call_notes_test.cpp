// null-handle and late-call.
#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("a null handle is a note, unless the call allows it") {
  const Audited run = audit(EITHER_WAY, scenario("release_null"));
  check_clean(run);
  CHECK(run.out == "-38\n-38\n-38\n");
  CHECK(run.kinds() == Kinds{Kind::null_handle});
  const Json note = run.finding(Kind::null_handle, "buffer");
  CHECK(note["count"] == 3);
  CHECK(site_mark(note) == "null");
  check_no_findings(audit(Way::launcher, scenario("release_null fixed")));
}

TEST_CASE("a release in an exit handler is a late-call and no leak") {
  const Audited run = audit(EITHER_WAY, scenario("release_in_exit_handler"));
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::late_call});
  CHECK(site_mark(run.finding(Kind::late_call, "buffer")) == "late");
  check_no_findings(audit(Way::launcher, scenario("release_in_exit_handler fixed")));
}

TEST_CASE("a static destructor and a plug-in's destructor make late calls") {
  const Words command = GENERATE(scenario("global_objects"), scenario("library_cache"),
                                 scenario("plugin_destructor") + Words{library("plugin")});
  CAPTURE(command);
  CHECK(audit(Way::launcher, command).totals(Kind::late_call).at("buffer") == 1);
}
