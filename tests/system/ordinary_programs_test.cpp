// A warning must be worth acting on. Real software does these things, and is right or nearly so.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

Audited run_ordinary(const std::string& words, const std::string& script = "") {
  return audit(Way::launcher, on_fake(script, scenario(words)));
}

// Of its only finding of that kind, or "none".
std::string severity_of(const Audited& run, Kind kind) {
  const std::vector<Json> findings = run.findings(kind);
  REQUIRE(findings.size() <= 1);
  return run.lacks(kind) ? "none" : findings.front()["severity"];
}

}  // namespace

TEST_CASE("a chain of events through released queues is followed at any length", "[own-driver]") {
  const std::string words =
      std::string("chain_of_released_queues stages=") +
      GENERATE("257", "258", "2000", "600 uses", "600 at-end", "600 out-of-order");
  CAPTURE(words);
  const Audited run = run_ordinary(words, "pace=100");
  // So many queues get a finding of their own, whether they are alive at once or in turn.
  CHECK(run.kinds() == Kinds{words.ends_with("at-end") ? Kind::growth : Kind::churn});
  CHECK(run.report["complete"] == true);
  const Json early =
      run_ordinary(words + " too-soon", "pace=100").finding(Kind::freed_in_use, "svm");
  CHECK(site_mark(early) == "free");
  CHECK(related(early, Role::enqueued) == Counts{{"first", 1}});
}

TEST_CASE("frames that are all uploaded, and then each used, are no growth", "[own-driver]") {
  check_no_findings(run_ordinary("upload_then_use"));
  const Audited run = run_ordinary(std::string("upload_then_use ") + GENERATE("unused", "working"));
  CHECK(run.finding(Kind::growth, "buffer")["count"] == 40);
}

TEST_CASE("shared host memory is a warning only if something may have written to it",
          "[own-driver]") {
  const auto [script, words, severity] = GENERATE(table<std::string, std::string, std::string>({
      {"", "", "note"},
      {"argument_info=const", "", "note"},
      {"argument_info=const", "apart", "note"},
      {"argument_info=mutable", "read-only apart", "note"},
      {"argument_info=mutable", "", "warning"},
      {"", "write-only", "warning"},
      {"", "apart", "warning"},
      {"", "then-filled", "warning"},
      {"", "then-mapped", "note"},
      {"", "again", "note"},
      {"", "then-mapped again", "warning"},
      {"argument_info=const", "then-mapped again", "warning"},
  }));
  CAPTURE(script, words);
  const Audited run = run_ordinary("one_matrix_twice " + words, script);
  CHECK(run.status == 0);
  const Json finding = run.finding(Kind::host_memory, "buffer");
  CHECK(finding["severity"] == severity);
  CHECK(finding["count"] == 1);
  CHECK(occurrences(run.err, "clleak: host-memory") == (severity == "warning" ? 1 : 0));
}

TEST_CASE("one matrix for two const arguments of a real kernel is a note") {
  CHECK(severity_of(audit(Way::launcher, scenario("one_matrix_twice")), Kind::host_memory) ==
        "note");
}

TEST_CASE("a read that is repeated with nothing between is a note", "[own-driver]") {
  CHECK(severity_of(run_ordinary("repeat_a_read"), Kind::host_memory) == "note");
  CHECK(severity_of(run_ordinary("repeat_a_read between"), Kind::host_memory) == "warning");
  CHECK(severity_of(run_ordinary("repeat_a_read onward"), Kind::host_memory) == "warning");
}

TEST_CASE("last commands are a warning only with a result for the host, or at a death",
          "[own-driver]") {
  const auto [words, severity] = GENERATE(table<std::string, std::string>({
      {"write", "note"},
      {"write read", "warning"},
      {"write killed", "warning"},
      {"map flags=1", "warning"},
      {"map flags=2", "note"},
      {"migrate flags=0", "note"},
      {"migrate flags=2", "none"},
  }));
  CAPTURE(words);
  CHECK(severity_of(run_ordinary("leave_last_command " + words), Kind::unfinished_at_exit) ==
        severity);
}

TEST_CASE("a terminated worker's set-up is a note, but not what grew, nor the program's own death",
          "[own-driver][linux]") {
  const auto warned_of = [](const std::string& words) {
    Words marks;
    for (const Json& finding :
         run_ordinary("terminated_worker " + words).findings(Kind::live_at_death)) {
      if (finding["severity"] == "warning") marks.push_back(site_mark(finding));
    }
    return marks;
  };
  const Audited run = run_ordinary("terminated_worker");
  CHECK(run.verdict() == "incomplete");
  CHECK(run.findings(Kind::live_at_death).size() == 4);
  CHECK(warned_of("grows") == Words{"job"});
  CHECK(warned_of("alone").size() == 4);
  CHECK(warned_of("status=1").size() == 4);
}

TEST_CASE("an exit that is not the program's own leaves no leaks", "[own-driver]") {
  const std::string jvm = "jvm " + library("jvm");
  const auto [script, words, ended] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"exits=call", "", "driver-exit"},
      {"exits=thread", "", "driver-exit"},
      {"", jvm + " status=130", "signal"},
      {"", jvm + " status=143", "signal"},
      {"", jvm + " status=1", "exit"},
      {"", "status=143", "exit"},
      {"", "callback", "exit"},
  }));
  CAPTURE(script, words);
  // On Windows, the Ctrl-C itself is seen, and no status has to tell of it.
  if (!on_linux && ended == "signal") return;
  const Audited run = audit(EITHER_WAY, on_fake(script, scenario("ended_by_other_code " + words)));
  CHECK(run.report["processes"].back()["ended"] == ended);
  CHECK(run.lacks(ended == "exit" ? Kind::live_at_death : Kind::leak));
  CHECK(site_mark(run.finding(ended == "exit" ? Kind::leak : Kind::live_at_death, "context")) ==
        "context");
}

TEST_CASE("if LeakSanitizer ends the process, the report says how to let the audit finish",
          "[own-driver][plain-build][native][linux]") {
  const Words command = on_fake("", {program("leak_under_asan")});
  CHECK_THAT(audit(Way::launcher, command).err, Contains("Set LSAN_OPTIONS=exitcode=0") &&
                                                    Contains("gap: LeakSanitizer ended process") &&
                                                    !Contains("exit normally"));
  CHECK(Workspace().audit(Way::launcher, command, {}, {{"LSAN_OPTIONS", "exitcode=0"}}).kinds() ==
        Kinds{Kind::leak});
}
