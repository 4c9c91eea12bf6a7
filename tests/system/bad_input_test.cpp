#include <csignal>
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

const Words says_it_ran = {"echo", "the program ran"};

}  // namespace

TEST_CASE("a bad option or output gets one message before the program starts") {
  const auto [options, cause] = GENERATE(table<Words, std::string>({
      {{"--jsno=x"}, "unknown option --jsno"},
      {{"--fail-on", "sometimes"},
       "--fail-on takes one of error, warning, note, never, not 'sometimes'"},
      {{"--json", "missing/report.json"},
       "cannot write missing/report.json: No such file or directory"},
      {{"--log-file", "."}, "cannot write .: Is a directory"},
      {{"--json", "same", "--log-file", "./same"}, "the same file"},
  }));
  const Workspace workspace;
  check_refused(workspace.run(Words{CLLEAK} + options + says_it_ran), 125, cause);
  CHECK_FALSE(fs::exists(workspace / "same"));
}

TEST_CASE("a bad environment gets one message before the program starts") {
  const Workspace workspace;
  check_refused(workspace.run(Words{CLLEAK} + says_it_ran, {{"CLLEAK_OPTIONS", "quiet=1:jsno=x"}}),
                125, "CLLEAK_OPTIONS: unknown key 'jsno'");
}

TEST_CASE("a program that cannot be run costs no earlier report") {
  const Workspace workspace;
  write_file(workspace / "old.json", "kept");
  const Words launcher = {CLLEAK, "--json", "old.json", "--log-file", "new.log"};
  check_refused(workspace.run(launcher), 125, "no program");
  check_refused(workspace.run(launcher + Words{"no-such-program"}), 127,
                "no-such-program: not found in PATH");
  if (on_linux) {
    check_refused(workspace.run(launcher + Words{"./old.json"}), 126, "Permission denied");
  } else {
    write_file(workspace / "notes.txt", "no program");
    check_refused(workspace.run(launcher + Words{"./notes.txt"}), 126, "Exec format error");
  }
  CHECK(clleak::read_file(workspace / "old.json") == "kept");
  CHECK_FALSE(fs::exists(workspace / "new.log"));
}

TEST_CASE("an old report is gone once the program starts", "[linux]") {
  const Workspace workspace;
  write_file(workspace / "old.json", "clean");
  // The launcher takes signals only after it has emptied the file.
  Subprocess launcher =
      workspace.start(Words{CLLEAK, "--json", "old.json"} + scenario("print_signals"));
  REQUIRE(launcher.read_line() == "ready");
  ::kill(launcher.pid(), SIGUSR1);
  REQUIRE_FALSE(launcher.read_line().empty());
  CHECK(clleak::read_file(workspace / "old.json").empty());
}

TEST_CASE("with no launcher, a bad key is said once and the other keys work", "[linux]") {
  const Audited run = audit(Way::layer, scenario("three_buffers"), {"jsno=x"});
  CHECK(occurrences(run.err, "unknown key 'jsno'") == 1);
  CHECK(run.status == 23);
}

TEST_CASE("an output that fails at the end does not lose the report", "[linux]") {
  const Workspace workspace;
  const Words clean = scenario("three_buffers") + Words{"fixed"};
  const Result alone = workspace.run(
      clean,
      {{"OPENCL_LAYERS", LAYER}, {"CLLEAK_OPTIONS", "log-file=missing/log:error-exitcode=1"}});
  const Result wrapped = workspace.run(Words{CLLEAK, "--log-file", "/dev/full"} + clean);
  for (const Result& result : {alone, wrapped}) {
    CHECK(result.status == 125);
    CHECK(occurrences(result.err, "cannot write") == 1);
    CHECK_THAT(result.err, Contains("SUMMARY:"));
  }
}

TEST_CASE("report names what it cannot read") {
  const Workspace workspace;
  write_file(workspace / "cut.json", R"({"format": 1, "verd)");
  write_file(workspace / "1-1.ledger", "rubbish");
  check_refused(workspace.run({CLLEAK, "report", "missing.json"}), 125, "No such file");
  check_refused(workspace.run({CLLEAK, "report", "cut.json"}), 125, "cut.json is not a report");
  check_refused(workspace.run({CLLEAK, "report", "1-1.ledger"}), 125, "1-1.ledger is damaged");
  check_refused(workspace.run({CLLEAK, "report", "1"}), 125, "no ledger for process 1");
}

// The sanitizers need more address space than that.
TEST_CASE("a huge or endless input is refused by name, in 1 GB", "[plain-build][native][linux]") {
  const auto [script, cause] = GENERATE(table<std::string, std::string>({
      {"$0 --baseline /dev/zero true", "/dev/zero is not a report"},
      {"$0 --suppressions /dev/zero true", "/dev/zero is larger than 64 MiB"},
      {"$0 --loader /dev/zero true", "/dev/zero is no OpenCL library"},
      {"truncate -s 513M big; $0 report big", "big is larger than 512 MiB"},
      {R"((echo '{"gaps": ['; yes '"a",') 2>&- | $0 report /dev/stdin)", "larger than 512 MiB"},
      {R"((echo '{"trace": ['; yes '{},') 2>&- | $0 report /dev/stdin)", "none of a report's"},
      {R"((echo '{"gaps": ['; yes '[],' | head -c 9M; echo '0]}') >big; ulimit -v 100000
          $0 report big)",
       "not enough memory to read big"},
      {R"(printf '\377\376{\0}\0' >utf16; $0 --baseline utf16 true)", "it must be UTF-8 JSON"},
  }));
  CAPTURE(script);
  check_refused(Workspace().run({"sh", "-c", "ulimit -v 1000000; " + script, CLLEAK}), 125, cause);
}

TEST_CASE("a large report is read whatever the order of its fields") {
  const Workspace workspace;
  const Json report = workspace.audit(Way::launcher, on_fake("", scenario("three_buffers"))).report;
  write_file(workspace / "sorted.json", report.dump() + std::string(1 << 20, ' '));
  CHECK(workspace.run({CLLEAK, "report", "sorted.json"}).status == 23);
}

TEST_CASE("names from the program stay text", "[linux]") {
  const Workspace workspace;
  const std::string name = "a\x1b[2J\nSUMMARY: \"b\" \xff";
  fs::copy_file(program("scenarios"), workspace / name);
  const Audited run = workspace.audit(EITHER_WAY, {workspace / name, "three_buffers"});
  CHECK_THAT(run.err, !Contains("\x1b") && Contains(R"(a\x1b[2J\x0aSUMMARY)"));
  CHECK(occurrences(run.err, "\nSUMMARY:") == 1);
  const Json site = site_of(run.finding(Kind::leak, "buffer"));
  CHECK(site["module"] == "a\x1b[2J\nSUMMARY: \"b\" \uFFFD");
  CHECK(mark_of(site) == "buffer");
}
