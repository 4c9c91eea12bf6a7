// The pytest plug-in, the GoogleTest header and CTest.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

Words google_tests(const Words& arguments = {}) {
  return on_fake("", Words{program("google_tests")} + arguments);
}

Words pytest_in(const Workspace& workspace) {
  std::filesystem::copy_file(SOURCE_DIR "/tests/programs/pytest_cases.py",
                             workspace / "test_cases.py");
  return {python(), "-B", "-m", "pytest", "-q"};
}

}  // namespace

TEST_CASE("the pytest plug-in fails the tests that leak again, and says what and where",
          "[plain-build][python]") {
  const Workspace workspace;
  const Words pytest = pytest_in(workspace);
  const Audited run = workspace.with_report(
      workspace.run(Words{CLLEAK, "--pytest", "--json=report.json"} + pytest));
  CHECK_THAT(run.out, Contains("FAILED test_cases.py::test_leaks_buffers") &&
                          Contains("FAILED test_cases.py::test_leaks_a_handle") &&
                          Contains("FAILED test_cases.py::test_leaks_by_another_call") &&
                          Contains("3 failed, 7 passed"));
  CHECK_THAT(run.out, Contains("2 buffers (128 B) from clCreateBuffer in <genexpr> at "
                               "test_cases.py:37"));
  CHECK(occurrences(run.out, "no telling a leak from a cache") == 1);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(site_of(leak)["function"] == "test_leaks_a_handle");
  CHECK(leak["tests"] == Words{"test_cases.py::test_leaks_a_handle"});
  CHECK_THAT(run.out + run.err, !Contains("_pytest/") && !Contains("saw no OpenCL call"));

  CHECK_THAT(workspace.audit(Way::launcher, pytest).out, Contains("10 passed"));
}

TEST_CASE("the plug-in says so if the layer saw no call", "[plain-build][python]") {
  const Workspace workspace;
  const Result result =
      workspace.run(pytest_in(workspace) + Words{"-p", "clleak_pytest"},
                    {{"PYTHONPATH", std::filesystem::path(LAYER).replace_filename("pytest")}});
  CHECK_THAT(result.out, Contains("10 passed") && Contains("clleak saw no OpenCL call"));
}

TEST_CASE("tests that another plug-in runs are left to it, and counted", "[plain-build][python]") {
  const Workspace workspace;
  write_file(workspace / "other.py",
             "from _pytest.runner import runtestprotocol\n"
             "def pytest_runtest_protocol(item, nextitem):\n"
             "    if 'leaks' in item.name:\n"
             "        return bool(runtestprotocol(item, nextitem=nextitem))\n");
  const Result result =
      workspace.run(Words{CLLEAK, "--pytest"} + pytest_in(workspace) + Words{"-p", "other"});
  CHECK_THAT(result.out, Contains("10 passed") && Contains("another plug-in ran: 3\n"));
}

TEST_CASE("the GoogleTest header fails the test that leaked, and a death test adds nothing",
          "[own-driver][plain-build]") {
  const std::string style = GENERATE("fast", "threadsafe");
  const Audited run = audit(Way::launcher, google_tests({"--gtest_death_test_style=" + style}));
  CHECK(run.status == 1);
  CHECK_THAT(run.out, Contains("[  FAILED  ] All/Blur.Size/1") && Contains(" 1 FAILED TEST") &&
                          Contains("[  PASSED  ] 4 tests") &&
                          Contains("buffer 'pixels' of 13 B from clCreateBuffer"));
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK(run.report["gaps"].empty());
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 1);
  CHECK(leak["tests"] == Words{"All/Blur.Size/1"});
  CHECK_THAT(run.err, Contains("named pixels") && Contains("made in the test All/Blur.Size/1"));
  CHECK(Workspace().run(google_tests()).status == 0);
}

TEST_CASE("a real death and a misuse name their tests", "[own-driver][plain-build]") {
  const Audited run = audit(
      Way::launcher, google_tests({"--gtest_also_run_disabled_tests", "--gtest_filter=Misuse.*"}),
      {"on-misuse=block"});
  CHECK(run.finding(Kind::live_at_death, "buffer")["tests"] == Words{"Misuse.DISABLED_Crashes"});
  CHECK_FALSE(run.finding(Kind::live_at_death, "context").contains("tests"));
  CHECK(run.finding(Kind::over_release, "buffer")["tests"] ==
        Words{"Misuse.DISABLED_ReleasesTwice"});
}

TEST_CASE("under ctest, a finding gives its test's command", "[own-driver]") {
  const Workspace workspace;
  write_file(workspace / "CTestTestfile.cmake",
             "add_test(clean " + program("first_build") + " bias-free)\n" + "add_test(leaky " +
                 program("first_build") + " own \"it's; quoted\")\n");
  const Audited run = workspace.audit(Way::launcher, on_fake("", {CTEST}));
  CHECK_THAT(run.err, Contains("$ " + program("first_build") +
                               R"( own 'it'\''s; quoted')"
                               "\n"));
  CHECK(occurrences(run.err, " $ ") == 1);
}
