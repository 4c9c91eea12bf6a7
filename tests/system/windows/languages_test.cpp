// Python and Java, as conda-forge builds them for Windows. Both use Microsoft's own C runtime.
#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("Python's ends are told apart", "[ctypes]") {
  const auto [last_line, ended] =
      GENERATE(table<std::string, std::string>({{"pass", "exit"},
                                                {"sys.exit(0)", "exit"},
                                                {"os._exit(0)", "no-exit-hook"},
                                                {"os.abort()", "signal"}}));
  CAPTURE(last_line);
  const Workspace workspace;
  write_file(workspace / "app.py",
             "import ctypes, os, sys\n"
             "make = ctypes.CDLL('OpenCL.dll').clCreateContextFromType\n"
             "make(None, ctypes.c_uint64(0xFFFFFFFF), None, None, None)  # at: context\n" +
                 last_line);
  const Audited run = workspace.audit(Way::launcher, on_fake("", {python(), "app.py"}));
  CHECK(run.report["processes"][0]["ended"] == ended);
  CHECK(site_mark(run.finding(ended == "exit" ? Kind::leak : Kind::live_at_death, "context")) ==
        "context");
}

TEST_CASE("a call through Panama has its Java line", "[panama]") {
  const std::string sources = SOURCE_DIR "/tests/programs/java";
  const Words java = Words{chosen_by("CLLEAK_TEST_JAVA_HOME", "") + "/bin/java.exe", "-Xmx64m",
                           "-XX:+UseSerialGC"} +
                     Words{"--enable-native-access=ALL-UNNAMED", "-cp", sources,
                           sources + "/Panama.java", "plain"};
  const Audited run = audit(Way::launcher, on_fake("", java));
  CHECK(run.status == 23);
  CHECK(related(run.finding(Kind::leak, "buffer"), Role::path) == Counts{{"leak", 20000}});
}
