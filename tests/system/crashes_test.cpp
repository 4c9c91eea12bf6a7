// What the report says of a process that died: where it was, and what had failed.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

Json crash_of(const Audited& run, const std::string& reason,
              const std::string& severity = "warning") {
  INFO(run.err);
  Json crash = run.finding(Kind::crash, "context");
  CHECK(crash["reason"] == reason);
  CHECK(crash["severity"] == severity);
  CHECK_THAT(first_title(run.err), StartsWith(severity + ": crash: the process "));
  CHECK_THAT(crash["details"].dump() + crash["summary"].dump(), !Contains("because"));
  return crash;
}

// By the argument's index: the mark of its creation, and its size.
using Arguments = std::map<int, std::pair<std::string, int>>;
Arguments arguments_of(const Json& finding) {
  Arguments arguments;
  for (const Json& path : finding["related"]) {
    if (path.contains("argument")) arguments[path["argument"]] = {site_mark(path), path["bytes"]};
  }
  return arguments;
}

void check_shows_small_buffer(const Audited& run, const Json& finding) {
  INFO(run.err);
  CHECK(related(finding, Role::enqueued)["launch"] == 3);
  CHECK(finding["kernels"] == Json{"vector_add"});
  CHECK(arguments_of(finding) ==
        Arguments{{0, {"large", 16384}}, {1, {"large", 16384}}, {2, {"small", 4095}}});
  CHECK_THAT(run.err,
             Contains("kernel vector_add with work size 4,096 from ") &&
                 Contains("Argument 2 of vector_add has fewer bytes (4,095) than there are "
                          "work-items (4,096).") &&
                 Contains("run: oclgrind " + program("scenarios") + " outrun_buffer"));
}

}  // namespace

TEST_CASE("a crash in a wait shows the launch whose buffer is too small", "[own-driver]") {
  const auto [words, mark] = GENERATE(
      table<std::string, std::string>({{"", "finish"}, {"events", "events"}, {"read", "read"}}));
  CAPTURE(words);
  const Audited run = run_on_fake("outrun=crash", "outrun_buffer " + words);
  CHECK(run.status == 128 + SIGSEGV);
  CHECK(run.verdict() == "findings");
  CHECK(run.kinds().front() == Kind::crash);
  const Json crash = crash_of(run, "in-wait");
  CHECK(site_mark(crash) == mark);
  check_shows_small_buffer(run, crash);
  CHECK_THAT(run.report.dump(), !Contains("never waited") && !Contains("each transfer"));
  CHECK(run.err.find("live-at-death") > run.err.rfind("crash: "));
  check_no_findings(run_on_fake("outrun=crash", "outrun_buffer fixed " + words));
}

TEST_CASE("error -5 from a wait shows the same kernels, and explains an abort", "[own-driver]") {
  const std::string words = std::string("outrun_buffer ") + GENERATE("", "events", "read");
  CAPTURE(words);
  const Audited run = run_on_fake("outrun=fail", words);
  REQUIRE(run.findings(Kind::out_of_memory).size() == 1);
  check_shows_small_buffer(run, run.findings(Kind::out_of_memory).front());

  const Audited aborted = run_on_fake("outrun=fail", words + " abort");
  CHECK(aborted.lacks(Kind::crash));
  CHECK_THAT(aborted.report.dump(), !Contains("never waited"));
  CHECK_THAT(first_title(aborted.err), StartsWith("warning: out-of-memory: "));
}

TEST_CASE("a kernel that outruns its buffers on a real device is shown", "[plain-build][linux]") {
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK, "--json=report.json"} + scenario("outrun_buffer_for_real"));
  const int pid = std::stoi(launcher.read_line());
  workspace.await_finding(pid, Kind::blocked);
  const Audited run = workspace.with_report(launcher.finish());
  CHECK(site_mark(crash_of(run, "in-wait")) == "real finish");
  CHECK(run.lacks(Kind::blocked));
  CHECK_THAT(run.err, Contains("(1,024) than there are work-items (1,073,741,824)"));
}

TEST_CASE("a crash soon after a failure leads with the call that failed first") {
  const auto [words, title] = GENERATE(table<std::string, std::string>({
      {"build", "after clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE"},
      {"query", "after clGetDeviceInfo failed with CL_INVALID_VALUE"},
      {"look-up", "after clGetExtensionFunctionAddressForPlatform returned NULL for clNoSuchThing"},
      {"null", "after clRetainMemObject was given a null handle"},
  }));
  CAPTURE(words);
  const Audited run = audit(Way::launcher, scenario("die_after_failure calls=8 " + words));
  const Json crash = crash_of(run, "after-failure");
  CHECK(site_mark(crash) == words);
  CHECK(related(crash, Role::failed) == Counts{{words, 1}});
  CHECK_THAT(first_title(run.err),
             Contains((on_linux ? "died of SIGSEGV " : "died of an access violation ") + title));
  CHECK_THAT(crash["advice"], StartsWith("Check the result of "));
  if (words == "build") CHECK_THAT(crash.at("log"), Contains("misspelt"));

  crash_of(audit(Way::launcher, scenario("die_after_failure calls=9 " + words)), "elsewhere");
}

TEST_CASE("a crash after a failed search needs no context, and is still unaudited") {
  const Workspace workspace;
  const Audited run = workspace.audit(Way::launcher, scenario("die_without_device"));
  CHECK(site_mark(crash_of(run, "after-failure")) == "search");
  CHECK(run.verdict() == "findings");
  write_file(workspace / "saved.json", run.report.dump());
  CHECK(workspace.report({"saved.json"}).status == 125);
  write_file(workspace / "rules", "crash:*\n");
  CHECK(workspace.report({"saved.json", "--suppressions=rules"}).verdict() == "unaudited");

  crash_of(audit(Way::launcher, scenario("die_without_device fallback")), "elsewhere");
}

TEST_CASE("a crash with no platform at all is put after that search", "[own-driver][plain-build]") {
  const Workspace workspace;
  const Audited run = workspace.audit(Way::launcher, scenario("die_without_device"), {},
                                      {{"OCL_ICD_VENDORS", workspace.path() + "/"}});
  CHECK_THAT(crash_of(run, "after-failure")["summary"],
             Contains("after clGetPlatformIDs failed with CL_PLATFORM_NOT_FOUND_KHR"));
}

TEST_CASE("a fault in host code says that OpenCL was idle, or what was unwaited") {
  const Audited idle = audit(Way::launcher, scenario("die_in_host_code"));
  const Json crash = crash_of(idle, "elsewhere");
  CHECK(site_mark(crash) == "last call");
  CHECK_THAT(crash["summary"], Contains("while OpenCL was idle"));
  CHECK_THAT(crash["advice"], Contains("-fsanitize=address"));

  const Json busy = crash_of(run_on_fake("", "die_in_host_code unwaited"), "elsewhere");
  CHECK_THAT(busy["summary"], Contains("with 1 command not waited for"));
  CHECK(related(busy, Role::enqueued) == Counts{{"fill", 1}});

  CHECK(run_on_fake("", "die_in_host_code killed").lacks(Kind::crash));
}

TEST_CASE("a crash in another call shows its handles, and its line if known", "[own-driver]") {
  const Audited copy = run_on_fake("aborts=clEnqueueCopyBuffer", "die_in_call");
  const Json crash = crash_of(copy, "in-call");
  CHECK(site_mark(crash) == "copy");
  CHECK(related(crash, Role::created).size() == 3);
  CHECK(related(crash, Role::created)["target"] == 1);
  CHECK_THAT(copy.err, Contains("died of SIGABRT") && Contains("its buffer of 2.0 KiB came from"));

  const Json unplaced = crash_of(run_on_fake("aborts=clSetKernelArg", "die_in_call"), "in-call");
  CHECK(unplaced["stack"].empty());
  CHECK_THAT(unplaced["summary"], EndsWith("in clSetKernelArg, for argument 2"));
  CHECK(related(unplaced, Role::created) == Counts{{"kernel", 1}});
  CHECK(related(unplaced, Role::previous) == Counts{{"target", 1}});
}

TEST_CASE("a crash in a static destructor's call says to release sooner", "[own-driver]") {
  const Json crash =
      crash_of(run_on_fake("aborts=clReleaseProgram", "die_in_call at-exit"), "at-exit");
  CHECK(crash["calls"] == Json{"clReleaseProgram"});
  CHECK_THAT(crash["advice"], Contains("before main returns"));
  crash_of(run_on_fake("aborts=clReleaseProgram", "die_in_call"), "in-call");
}

TEST_CASE("a misuse stands in for the crash, unless it is old, harmless or accepted",
          "[own-driver]") {
  const Workspace workspace;
  const Words command = on_fake("", scenario("die_after_misuse"));
  const Audited run = workspace.audit(Way::launcher, command, {"gen-suppressions=all.supp"});
  CHECK(run.lacks(Kind::crash));
  CHECK_THAT(run.err, Contains("\n\nerror: use-after-release: ") && Contains("died after this"));

  write_file(workspace / "saved.json", run.report.dump());
  write_file(workspace / "one.supp", "use-after-release:*\n");
  crash_of(workspace.report({"saved.json", "--suppressions=one.supp"}), "elsewhere");
  CHECK(workspace.report({"saved.json", "--suppressions=all.supp"}).kinds().empty());
  CHECK(workspace.audit(Way::launcher, command, {"baseline=saved.json"}).kinds().empty());

  const Words quietly = {"live-warnings=no"};
  crash_of(run_on_fake("", "die_after_misuse later=32", quietly), "elsewhere");
  crash_of(run_on_fake("", "die_after_misuse", quietly + Words{"quarantine=1"}), "elsewhere");
  crash_of(run_on_fake("", "die_after_misuse", quietly + Words{"on-misuse=block"}),
           "after-failure");
  CHECK(run_on_fake("", "die_after_misuse", {"on-misuse=abort"}).lacks(Kind::crash));
}

TEST_CASE("a crash with no line can be accepted by the program's name", "[own-driver]") {
  const Workspace workspace;
  const Words command = on_fake("aborts=clSetKernelArg", scenario("die_in_call"));
  CHECK_FALSE(
      workspace.audit(Way::launcher, command, {"gen-suppressions=rules"}).lacks(Kind::crash));
  CHECK(workspace.audit(Way::launcher, command, {"suppressions=rules"}).kinds().empty());
}

TEST_CASE("with an unknown signal, the same evidence is a note that says ended", "[own-driver]") {
  const auto run_script = [](const std::string& script, const std::string& words) {
    return audit(Way::launcher, behind_script(on_fake(script, scenario(words))));
  };
  const Audited in_wait = run_script("outrun=crash", "outrun_buffer");
  const Json note = crash_of(in_wait, "in-wait", "note");
  CHECK(note["summary"] == "the process ended in clFinish");
  check_shows_small_buffer(in_wait, note);
  crash_of(run_script("", "die_after_failure query killed"), "after-failure", "note");
  CHECK(run_script("", "die_in_host_code").lacks(Kind::crash));
}

TEST_CASE("a callback's own calls do not hide the wait around it", "[own-driver]") {
  const Json crash = crash_of(run_on_fake("outrun=crash", "die_after_nested_callback"), "in-wait");
  CHECK(site_mark(crash) == "outer wait");
  CHECK(related(crash, Role::created)["queue"] == 1);
  CHECK_FALSE(crash["figures"].contains("in_callback"));

  const Json inside = crash_of(run_on_fake("", "die_after_nested_callback in-callback"), "in-wait");
  CHECK(site_mark(inside) == "outer wait");
  CHECK(inside["figures"].contains("in_callback"));
  if (on_linux) check_no_findings(run_on_fake("", "die_after_nested_callback fork"));
}

TEST_CASE("a thread gets a record even after very many others", "[own-driver][plain-build]") {
  CHECK(site_mark(crash_of(run_on_fake("", "die_on_late_thread"), "after-failure")) ==
        "late query");
}

TEST_CASE("each failed build shows its log, and a failed kernel its name") {
  const Audited run = audit(Way::launcher, scenario("fail_builds_and_kernels"));
  INFO(run.err);
  const Json build = run.finding(Kind::failed_call, "program");
  CHECK(site_mark(build) == "build");
  CHECK_THAT(build.at("log"), Contains("first_typo") && Contains("second_typo"));
  CHECK_THAT(run.err, Contains("the build's log begins:") &&
                          Contains("CL_INVALID_KERNEL_NAME: it asked for vector_sub"));
  CHECK(run.finding(Kind::failed_call, "kernel")["kernels"] == Json{"vector_sub"});
  CHECK(run.verdict() == "clean");
}

TEST_CASE("a loop that polls a failed command is blocked, unless it has given up",
          "[layer-alone]") {
  const std::string words = std::string("poll_failed_commands killed ") + GENERATE("", "events=7");
  CAPTURE(words);
  // With the layer alone, the time of death is unknown, and so cannot matter.
  const auto report_after = [](const std::string& all_words) {
    const Workspace workspace;
    Subprocess process = workspace.start(scenario(all_words), {{"OPENCL_LAYERS", LAYER}});
    CHECK(process.finish().status == 128 + SIGKILL);
    return workspace.report_on(process.pid());
  };
  const Audited run = report_after(words);
  const Json hang = run.finding(Kind::blocked, "event");
  CHECK(hang["severity"] == "warning");
  CHECK(hang["reason"] == "failed-command");
  CHECK(site_mark(hang) == "poll");
  CHECK(related(hang, Role::created) == Counts{{"polled", 1}});
  CHECK_THAT(first_title(run.err), Contains("polling a command that has failed"));
  CHECK(run.lacks(Kind::crash));

  CHECK(report_after(words + " passes=4").lacks(Kind::blocked));
  CHECK(report_after("poll_failed_commands killed gives-up").lacks(Kind::blocked));
}

TEST_CASE("a wait inside a callback is blocked") {
  if (skip_for_lack_of(Feature::query_in_callback)) return;
  const Workspace workspace;
  Subprocess launcher =
      workspace.start(Words{CLLEAK, "--json=report.json"} + scenario("wait_in_callback"));
  const int pid = std::stoi(launcher.read_line());
  workspace.await_finding(pid, Kind::blocked);
  ::kill(pid, SIGKILL);
  const Audited run = workspace.with_report(launcher.finish());
  const Json hang = run.finding(Kind::blocked, "queue");
  CHECK(hang["severity"] == "warning");
  CHECK(hang["reason"] == "in-callback");
  CHECK(site_mark(hang) == "wait in callback");
  CHECK(related(hang, Role::callback) == Counts{{"fill", 1}});
  CHECK_THAT(run.err, Contains("in clFinish, inside a callback") && !Contains("only be slow"));
}
