// The program's files and the layer's never meet, and the ledger needs no access by name.
#include <unistd.h>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

bool skipped_for_lack_of_root() {
  if (::geteuid() == 0) return false;
  WARN("SKIPPED: only root can drop root");
  return true;
}

}  // namespace

// The sanitizers open files of their own.
TEST_CASE("no write to a closed stdout reaches the ledger", "[plain-build][native]") {
  const Audited run =
      audit(EITHER_WAY, on_fake("", scenario("write_to_closed_stdout buffers=30000")));
  CHECK(run.status == 0);
  CHECK(run.report["complete"] == true);
}

TEST_CASE("a file that has got stderr's number gets no warning and no report") {
  const std::string how =
      GENERATE("closed-before", "closed-after", "stream-before", "python-before");
  CAPTURE(how);
  const Workspace workspace;
  Subprocess process =
      workspace.start(on_fake("", scenario("replace_stderr " + how)),
                      {{"OPENCL_LAYERS", LAYER}, {"CLLEAK_OPTIONS", "on-misuse=block"}});
  CHECK(process.finish().status == 0);
  CHECK(clleak::file_status(workspace / "data").value().size == 0);
  CHECK(workspace.report_on(process.pid()).kinds() == Kinds{Kind::over_release});
}

TEST_CASE("a stderr that the program has redirected gets the report") {
  const std::string how = GENERATE("dup2", "freopen", "captured");
  CAPTURE(how);
  const Workspace workspace;
  const Audited run = workspace.audit(Way::layer, on_fake("", scenario("replace_stderr " + how)),
                                      {"on-misuse=block"});
  CHECK_THAT(how == "captured" ? run.err : clleak::read_file(workspace / "data"),
             Contains("clleak: over-release") && Contains("SUMMARY:"));
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("a process that is out of descriptors is audited to its end", "[plain-build]") {
  const Way way = EITHER_WAY;
  check_clean(audit(way, on_fake("", scenario("lose_access no-descriptors"))));
  const Audited run = audit(way, on_fake("", scenario("lose_access no-descriptors leak")));
  CHECK(site_mark(run.finding(Kind::leak, "buffer")) == "leak");
  CHECK(occurrences(run.err, "SUMMARY:") == 1);
}

TEST_CASE("a process that drops root is clean, or its gap has the true cause", "[plain-build]") {
  if (skipped_for_lack_of_root()) return;
  const Audited run = audit(Way::launcher, on_fake("", scenario("lose_access drop-root")));
  check_clean(run);
  CHECK_THAT(run.err, !Contains("cannot"));

  const Audited large =
      audit(Way::launcher, on_fake("", scenario("lose_access drop-root buffers=100000")));
  CHECK(large.status == 125);
  CHECK_THAT(large.report["gaps"][0], Contains("the ledger could not grow: Permission denied"));
}

TEST_CASE("a process whose ledger was removed still prints what it leaked") {
  const Way way = EITHER_WAY;
  const Audited run = audit(way, on_fake("", scenario("lose_access remove-ledger leak")));
  CHECK_THAT(run.err, Contains("error: leak: 1 buffer (48 B)"));
  CHECK(run.status == (way == Way::launcher ? 125 : 23));
}
