// Waits that do not return, here or on another driver.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

// The marks along what a blocked thread waits for.
Words chain_of(const Json& finding) {
  std::map<int, std::string> by_step;
  for (const Json& path : finding["related"]) {
    if (path.contains("step")) by_step[path["step"]] = site_mark(path);
  }
  Words marks;
  for (const auto& [step, mark] : by_step) marks.push_back(mark);
  return marks;
}

// A thread cannot say that it has entered its wait, so this asks until the ledger does. The limit
// only turns a hang into a failure.
Audited report_once_blocked_by(const Workspace& workspace, int pid, const std::string& cause) {
  for (int tries = 0; tries < 2000; ++tries) {
    Audited now = workspace.report_on(pid);
    for (const Json& hang : now.findings(Kind::blocked)) {
      if (const Words chain = chain_of(hang); !chain.empty() && chain.back() == cause) return now;
    }
  }
  FAIL("no thread was blocked by " << cause);
  return {};
}

Subprocess start_launched(const Workspace& workspace, const std::string& words) {
  return workspace.start(Words{CLLEAK, "--json=report.json"} + scenario(words));
}

}  // namespace

TEST_CASE("a thread behind a user event is blocked, with the chain to the event's creation",
          "[threads]") {
  const auto [call, object, queues, chain] = GENERATE(table<std::string, std::string, int, Words>({
      {"finish", "queue", 1, {"fill", "first gate"}},
      {"events", "event", 1, {"fill", "first gate"}},
      {"read", "queue", 1, {"fill", "first gate"}},
      {"user-event", "event", 1, {"first gate"}},
      {"finish", "queue", 3, {"link", "link", "fill", "first gate"}},
  }));
  CAPTURE(call, queues);
  const Workspace workspace;
  Subprocess launcher =
      start_launched(workspace, "hang_behind_gates queues=" + std::to_string(queues) +
                                    (call == "finish" ? "" : " " + call));
  const int pid = std::stoi(launcher.read_line());
  const Audited now = report_once_blocked_by(workspace, pid, "first gate");
  const Json hang = now.finding(Kind::blocked, object);
  CHECK(hang["severity"] == "warning");
  CHECK(hang["reason"] == "user-event");
  CHECK(site_mark(hang) == call);
  CHECK(chain_of(hang) == chain);
  CHECK(hang["figures"].contains("waited_nanoseconds"));
  CHECK_THAT(first_title(now.err), StartsWith("warning: blocked: a thread has waited "));
  CHECK_THAT(now.err,
             Contains("waits for the user event from clCreateUserEvent in hang_behind_gates"));

  // The cause moves on as events are set, and a wait that returns leaves nothing behind.
  launcher.write("\n");
  CHECK(report_once_blocked_by(workspace, pid, "second gate").findings(Kind::blocked).size() == 1);
  check_no_findings(workspace.with_report(launcher.finish()));
}

TEST_CASE("a long chain keeps the steps nearest its cause", "[threads]") {
  const Workspace workspace;
  Subprocess launcher = start_launched(workspace, "hang_behind_gates queues=12");
  const Audited now =
      report_once_blocked_by(workspace, std::stoi(launcher.read_line()), "first gate");
  CHECK(chain_of(now.finding(Kind::blocked, "queue")) ==
        Words{"link", "link", "link", "link", "link", "fill", "first gate"});
  CHECK_THAT(now.err, Contains("Only its last steps are shown"));
  check_no_findings(workspace.with_report(launcher.finish()));
}

TEST_CASE("the report after a kill leads with the blocked thread, and so does top") {
  const Way way = EITHER_WAY;
  const Workspace workspace;
  Subprocess process = way == Way::launcher ? start_launched(workspace, "hang_behind_gates")
                                            : workspace.start(scenario("hang_behind_gates"),
                                                              {{"OPENCL_LAYERS", LAYER}});
  const int pid = std::stoi(process.read_line());
  report_once_blocked_by(workspace, pid, "first gate");
  const std::string top = workspace.run({CLLEAK, "top", std::to_string(pid)}).out;
  CHECK_THAT(top, Contains("FINDINGS\n  warning: blocked: a thread has waited ") &&
                      Contains("waits for clCreateUserEvent in hang_behind_gates"));

  ::kill(pid, SIGKILL);
  process.wait();
  const Audited run =
      way == Way::launcher ? workspace.with_report(process.finish()) : workspace.report_on(pid);
  CHECK(run.kinds().front() == Kind::blocked);
  CHECK(chain_of(run.finding(Kind::blocked, "queue")) == Words{"fill", "first gate"});
  CHECK_THAT(first_title(run.err), StartsWith("warning: blocked: a thread had waited "));
  // Only the launcher sees when the process dies.
  CHECK(occurrences(run.err, "had waited up to") == (way == Way::launcher ? 0 : 1));
  CHECK_THAT(run.err, Contains("(unfinished-at-exit)") && !Contains("warning: unfinished-at-exit"));
}

TEST_CASE("a blocked thread says that its user event was released", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("hang_behind_released_gate")));
  CHECK_THAT(first_title(run.err), Contains("blocked") && Contains("released and never set"));
  CHECK(chain_of(run.finding(Kind::blocked, "queue")) == Words{"block", "gate"});
  CHECK(run.finding(Kind::stalled, "event")["severity"] == "error");
}

TEST_CASE("a free that waits for its commands can be blocked too", "[own-driver]") {
  const Json hang =
      audit(Way::launcher, on_fake("", scenario("blocking_free"))).finding(Kind::blocked, "usm");
  CHECK(site_mark(hang) == "blocking free");
  CHECK(chain_of(hang) == Words{"block", "gate"});
}

TEST_CASE("a stall is followed across queues") {
  const auto [words, gates] = GENERATE(
      table<std::string, int>({{"", 1}, {"release-first", 1}, {"gates=3", 3}, {"gates=40", 40}}));
  CAPTURE(words);
  const Audited run = audit(Way::launcher, on_fake("", scenario("stall_across_queues " + words)));
  const Json stall = run.finding(Kind::stalled, "event");
  CHECK(site_mark(stall) == "forgotten");
  CHECK(stall["count"] == gates);
  CHECK(stall["figures"]["commands"] == gates + 5);
  CHECK(stall["figures"]["queues"] == 3);
  CHECK(related(stall, Role::enqueued).contains("link"));
  check_no_findings(audit(Way::launcher, ON_EITHER_DRIVER(scenario("stall_across_queues fixed"))));
}

TEST_CASE("a wait that depends on a queue which was never flushed is an unflushed-wait") {
  const auto [words, site, wait] = GENERATE(table<std::string, std::string, std::string>({
      {"", "barrier", "finish"},
      {"events", "barrier", "events"},
      {"events out-of-order", "barrier", "events"},
      {"read", "read", "read"},
      {"legacy", "legacy", "finish"},
      {"legacy events", "legacy", "events"},
      {"flush-too-soon", "barrier", "finish"},
  }));
  CAPTURE(words);
  const Words command = scenario("depend_on_other_queue " + words);
  // Other real runtimes may truly hang, and PoCL lacks clEnqueueWaitForEvents.
  const bool on_pocl = GENERATE(false, true) && on_own_pocl() && site != "legacy";
  const Audited run = audit(Way::launcher, on_pocl ? command : on_fake("", command));
  CHECK(run.kinds() == Kinds{Kind::unflushed_wait});
  CHECK(run.status == 0);
  const Json finding = run.finding(Kind::unflushed_wait, "event");
  CHECK(site_mark(finding) == site);
  CHECK(related(finding, Role::enqueued) == Counts{{"needed", 1}});
  CHECK(related(finding, Role::waited) == Counts{{wait, 1}});
}

TEST_CASE("on a lazy driver, the missing flush is the blocked thread's cause", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("lazy=1", scenario("depend_on_other_queue")));
  const Json hang = run.finding(Kind::blocked, "queue");
  CHECK(hang["reason"] == "unflushed");
  CHECK(chain_of(hang) == Words{"barrier", "needed"});
  CHECK_FALSE(run.lacks(Kind::unflushed_wait));
}

TEST_CASE("each flush that the specification implies counts") {
  const std::string how = GENERATE("by-flush", "by-finish", "by-wait", "by-write", "by-release",
                                   "events in-same-wait", "flush-first-then-wait");
  CAPTURE(how);
  const Words command = scenario("depend_on_other_queue " + how);
  check_no_findings(audit(Way::launcher, on_fake("", command)));
  if (on_own_pocl()) check_no_findings(audit(Way::launcher, command));
}

TEST_CASE("another thread's flush counts only while the waiting thread lives",
          "[own-driver][threads]") {
  const Words command = on_fake("", scenario("depend_in_worker"));
  const Audited run =
      audit(Way::launcher, GENERATE(false, true) ? command + Words{"successor"} : command);
  CHECK(run.kinds() == Kinds{Kind::unflushed_wait});
  CHECK(site_mark(run.finding(Kind::unflushed_wait, "event")) == "link");
  check_no_findings(audit(Way::launcher, command + Words{"meanwhile"}));
}

TEST_CASE("threads that another one flushes for and unblocks leave nothing behind", "[threads]") {
  check_no_findings(audit(Way::launcher, scenario("unblock_many_threads")));
}

TEST_CASE("a flush by another thread counts, even if the wait has returned by then",
          "[own-driver][threads]") {
  check_no_findings(audit(EITHER_WAY, on_fake("", scenario("depend_on_other_queue by-thread"))));
}

TEST_CASE("a forked child's first create or enqueue is a use-after-fork", "[own-driver][linux]") {
  const auto [words, mark] =
      GENERATE(table<std::string, std::string>({{"", "buffer"}, {"enqueue", "fill"}}));
  const Audited run =
      audit(Way::launcher, on_fake("", scenario("fork_a_worker workers=3 " + words)));
  CHECK(run.kinds() == Kinds{Kind::use_after_fork});
  const Json finding = run.finding(Kind::use_after_fork, "context");
  CHECK(finding["severity"] == "warning");
  CHECK(finding["count"] == 3);
  CHECK(site_mark(finding) == mark);
  CHECK_THAT(finding["advice"], Contains("spawn"));
}

TEST_CASE("a use-after-fork is said before the call, with no launcher too", "[own-driver][linux]") {
  const Workspace workspace;
  Subprocess process =
      workspace.start(with_stderr_in_stdout(on_fake("", scenario("fork_a_worker meet"))),
                      {{"OPENCL_LAYERS", LAYER}});
  CHECK_THAT(process.read_line(),
             StartsWith("clleak: use-after-fork: clCreateBuffer in a child") && Contains("spawn"));
  CHECK(process.read_line() == "used");
  CHECK(process.finish().status == 0);
}

TEST_CASE("a forked child that hangs is blocked because of the fork", "[own-driver][linux]") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("hang_in_forked_child")));
  const Json hang = run.finding(Kind::blocked, "queue");
  CHECK(hang["reason"] == "fork");
  CHECK(site_mark(hang) == "child's wait");
  CHECK(site_mark(run.finding(Kind::use_after_fork, "context")) == "fill");
}

TEST_CASE("a fork before the first OpenCL call, or one that is followed by exec, is clean",
          "[linux]") {
  const Words command =
      GENERATE(scenario("fork_before_opencl"), scenario("spawn") + scenario("change_folder"));
  const Audited run = audit(Way::launcher, command);
  check_no_findings(run);
  CHECK(run.report["processes"].size() == 2);
}

TEST_CASE("Python's workers are a use-after-fork, unless they are spawned",
          "[own-driver][plain-build][python]") {
  const auto run_with = [](const char* method) {
    return audit(Way::launcher,
                 on_fake("", {python(), SOURCE_DIR "/tests/programs/workers.py", method}));
  };
  const Json finding = run_with("fork").finding(Kind::use_after_fork, "context");
  CHECK(site_of(finding)["function"] == "work");
  CHECK(run_with("spawn").lacks(Kind::use_after_fork));
}

TEST_CASE("a PyOpenCL hang has its Python line", "[plain-build][python]") {
  const Workspace workspace;
  Subprocess launcher =
      workspace.start({CLLEAK, python(), SOURCE_DIR "/tests/programs/waits.py", "hang"});
  const Audited now = report_once_blocked_by(workspace, std::stoi(launcher.read_line()), "gate");
  CHECK(site_mark(now.finding(Kind::blocked, "queue")) == "finish");
  launcher.finish();
}
