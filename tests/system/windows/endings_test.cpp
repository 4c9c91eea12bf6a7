// The ways in which a Windows process ends.
#include "tests/support/windows/launching.hpp"

using namespace test;

namespace {

const Counts held_at_the_end = {{"buffer", 1}, {"context", 1}, {"queue", 1}};

}  // namespace

TEST_CASE("after a return from main, what is left is a leak") {
  const Audited run = audit(EITHER_WAY, on_fake("", scenario("end_by return")));
  CHECK(run.status == 23);
  CHECK(run.report["processes"][0]["ended"] == "exit");
  CHECK(run.totals(Kind::leak) == held_at_the_end);
}

TEST_CASE("any other end is named, and what is left is no leak") {
  const auto [how, ended, text] = GENERATE(table<std::string, std::string, std::string>({
      {"ExitProcess", "no-exit-hook", "ExitProcess"},
      {"TerminateProcess", "signal", "TerminateProcess"},
      {"crash", "signal", "an access violation"},
      {"Ctrl-C", "signal", "Ctrl-C"},
  }));
  CAPTURE(how);
  const Workspace workspace;
  const Audited run = audit_in_own_console(workspace, on_fake("", scenario("end_by " + how)));
  CHECK(run.report["processes"][0]["ended"] == ended);
  CHECK(run.report["complete"] == false);
  CHECK_THAT(run.report["gaps"][0], Contains(text));
  CHECK(run.lacks(Kind::leak));
  CHECK(run.totals(Kind::live_at_death) == held_at_the_end);
  CHECK(workspace.ledgers().empty());
}

TEST_CASE("a program that ends in good order after Ctrl-C is clean") {
  check_no_findings(audit_in_own_console(Workspace(), on_fake("", scenario("handle_ctrl_c"))));
}

TEST_CASE("a DLL may create in its constructor and release in its destructor") {
  const Way way = EITHER_WAY;
  const Words command = on_fake("", {program("early_host")});
  check_clean(audit(way, command));
  CHECK(audit(way, command + Words{"leak"}).totals(Kind::leak) == Counts{{"buffer", 1}});
}
