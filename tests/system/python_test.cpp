// Python's lines. ci/versions.sh runs those with the tag [ctypes] on each CPython.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

Audited with_ctypes(const Words& arguments, const Words& options = {}) {
  const Words script = {python(), SOURCE_DIR "/tests/programs/ctypes_cases.py"};
  return audit(Way::launcher, on_fake("", script + arguments), options);
}

Json second_release(const std::string& name) {
  return with_ctypes({name}, {"on-misuse=block"}).finding(Kind::over_release, "buffer");
}

// The marks on the frames of a path, from the first that is outside ReleasesTwice.__del__.
std::string mark_under_finaliser(const Json& stack) {
  const auto finaliser = std::find_if(
      stack.begin(), stack.end(), [](const Json& frame) { return frame["function"] == "__del__"; });
  REQUIRE(std::distance(finaliser, stack.end()) >= 2);
  return mark_of(*std::next(finaliser));
}

Audited with_pyopencl(const std::string& name) {
  return audit(Way::launcher, {python(), SOURCE_DIR "/tests/programs/waits.py", name});
}

}  // namespace

TEST_CASE("a ctypes call has its Python line, on any thread", "[own-driver][plain-build][ctypes]") {
  const Audited run = with_ctypes({GENERATE("hot_loop", "on_a_thread")});
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(related(leak, Role::path) == Counts{{"lose", 200}});
  CHECK(mark_of(leak["stack"][1]) == "loop");
  CHECK_THAT(run.err, Contains("Call clReleaseMemObject") && !Contains("libffi") &&
                          !Contains("not yours") && !Contains("--python-lines"));
}

TEST_CASE("code that gets the address of freed code has its own line",
          "[own-driver][plain-build][ctypes]") {
  std::set<std::pair<std::string, int>> sites;
  for (const Json& leak : with_ctypes({"new_code"}).findings(Kind::leak))
    sites.emplace(site_of(leak)["file"], site_of(leak)["line"]);
  std::set<std::pair<std::string, int>> expected;
  for (int i = 0; i < 20; ++i)
    expected.emplace("für 世 " + std::to_string(i / 2) + ".py", i % 2 + 1);
  CHECK(sites == expected);
}

TEST_CASE("a trampoline is a wrapper, and a line with several calls is not",
          "[own-driver][plain-build][ctypes]") {
  const Audited trampoline = with_ctypes({"trampoline"});
  CHECK(site_mark(trampoline.finding(Kind::leak, "buffer")) == "caller");
  CHECK_THAT(trampoline.err, Contains("through call at"));
  CHECK(site_mark(with_ctypes({"one_line"}).finding(Kind::leak, "buffer")) == "two");
}

TEST_CASE("an installed package is a library, with the code that it generates",
          "[own-driver][plain-build][ctypes]") {
  const Workspace workspace;
  std::filesystem::create_directories(workspace / "site-packages/arrays");
  write_file(workspace / "site-packages/arrays/__init__.py",
             "import ctypes, os\n"
             "loader = 'OpenCL.dll' if os.name == 'nt' else 'libOpenCL.so.1'\n"
             "make = ctypes.CDLL(loader).clCreateContextFromType\n"
             "def start():\n"
             "    make(None, ctypes.c_uint64(0xFFFFFFFF), None, None, None)\n"
             "exec('def zeros(): start()')\n");
  write_file(workspace / "app.py", "import arrays\narrays.zeros()\n");
  const Audited run = workspace.audit(Way::launcher, on_fake("", {python(), "app.py"}), {},
                                      {{"PYTHONPATH", workspace / "site-packages"}});
  CHECK_THAT(run.err, Contains("where   <module> at app.py:2, inside arrays\n"));
}

TEST_CASE("what is freed as its function returns is placed in that function",
          "[own-driver][plain-build][ctypes]") {
  const auto [name, mark] = GENERATE(table<std::string, std::string>({
      {"freed_by_return", "return"},
      {"freed_by_generator", "return"},
      {"freed_in_worker", "return"},
      {"freed_by_caller", "del"},
  }));
  CAPTURE(name);
  const Json finding = second_release(name);
  for (const Json& path : finding["related"]) {
    if (path["role"] == "path") CHECK(mark_under_finaliser(path["stack"]) == mark);
  }
}

TEST_CASE("a frame of multiprocessing is never the site", "[own-driver][plain-build][ctypes]") {
  const Audited run = with_ctypes({"called_by_a_pool"});
  CHECK(run.finding(Kind::leak, "buffer")["count"] == 1);
  CHECK_THAT(run.err, Contains("where   an unknown location") && !Contains("pool.py"));
}

TEST_CASE("a call has its line while Python finalises", "[own-driver][plain-build][ctypes]") {
  CHECK(site_mark(second_release("freed_at_exit")) == "finaliser");
}

TEST_CASE("daemon threads may be in OpenCL while Python finalises",
          "[own-driver][plain-build][ctypes]") {
  const Audited run = with_ctypes({"daemons"}, {"fail-on=never"});
  CHECK(run.status == 0);
  CHECK(run.report["processes"].back()["ended"] == "exit");
}

TEST_CASE("a Python with an unknown layout gets its lines with --python-lines all",
          "[own-driver][plain-build][ctypes]") {
  const Words arguments = {"hot_loop", "unknown-build", library("unknown_python")};
  const Audited usual = with_ctypes(arguments);
  CHECK(site_of(usual.findings(Kind::leak).at(0))["module"] != "python");
  CHECK(occurrences(usual.err, "--python-lines all") == 1);
  const Audited with_gil = with_ctypes(arguments, {"python-lines=all"});
  CHECK(site_mark(with_gil.finding(Kind::leak, "buffer")) == "lose");
  CHECK(occurrences(with_gil.err, "--python-lines all") == 0);
}

TEST_CASE("PyOpenCL's transfers, builds and frees have their lines", "[plain-build][python]") {
  CHECK(site_mark(with_pyopencl("refill").findings(Kind::host_memory).at(0)) == "copy");
  CHECK(site_mark(with_pyopencl("bad_build").findings(Kind::failed_call).at(0)) == "build");
  if (skip_for_lack_of(Feature::svm)) return;
  CHECK(site_mark(with_pyopencl("svm").finding(Kind::freed_in_use, "svm")) == "with");
}
