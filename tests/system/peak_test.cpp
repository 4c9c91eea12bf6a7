// The peak, idle-memory, and what changed between two snapshots.
#include <algorithm>
#include <csignal>

#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

constexpr int one_mib = 1 << 20;

Json peak_of(const Audited& run) { return run.report["processes"].back()["peak"]; }

Counts bytes_by_line(const Json& paths) {
  Counts bytes;
  for (const Json& path : paths) bytes[site_mark(path)] += path["bytes"].get<int>();
  return bytes;
}

}  // namespace

TEST_CASE("a clean run has its exact peak and the lines that held it, however brief it was") {
  const Audited run = audit(EITHER_WAY, scenario("brief_peak"));
  check_no_findings(run);
  const Json peak = peak_of(run);
  CHECK(peak["bytes"] == 128 * one_mib + 1024);
  REQUIRE(peak["paths"].size() == 3);
  CHECK(peak["paths"][0]["object"] == "buffer");
  CHECK(peak["paths"][0]["count"] == 6);
  const Counts bytes = bytes_by_line(peak["paths"]);
  CHECK(bytes.at("tiles") == 96 * one_mib);
  CHECK(bytes.at("table") == 32 * one_mib);
  CHECK_THAT(run.err, Contains("peak    128.0 MiB, of which") &&
                          Contains("6 buffers (96.0 MiB) from brief_peak") &&
                          EndsWith("; peak 128.0 MiB; 0 kernels launched\n"));
}

TEST_CASE("the peak survives SIGKILL, and a saved report", "[layer-alone]") {
  const Workspace workspace;
  Subprocess process = workspace.start(scenario("brief_peak meet"), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  CHECK_THAT(workspace.run({CLLEAK, "top", std::to_string(process.pid())}).out,
             Contains("peak 128.0 MiB") && Contains("AT THE PEAK") && Contains("75%  brief_peak"));
  ::kill(process.pid(), SIGKILL);
  process.wait();
  const Audited run = workspace.report_on(process.pid());
  CHECK(bytes_by_line(peak_of(run)["paths"]).at("tiles") == 96 * one_mib);
  CHECK(workspace.run({CLLEAK, "report", "report.json"}).err == run.err);
}

TEST_CASE("a buffer counts once, for as long as a sub-buffer keeps it") {
  CHECK(peak_of(audit(Way::launcher, scenario("peak_through_sub_buffer")))["bytes"] ==
        5 * one_mib + 1024);
}

TEST_CASE("SVM counts towards the peak") {
  if (skip_for_lack_of(Feature::svm)) return;
  const Json peak = peak_of(audit(Way::launcher, scenario("peak_with_svm")));
  CHECK(peak["bytes"] == 3 * one_mib + 1024);
  CHECK(peak["paths"][0]["object"] == "svm");
  CHECK(site_mark(peak["paths"][0]) == "svm");
}

TEST_CASE("the peak is exact with threads", "[own-driver][threads]") {
  const Json peak = peak_of(audit(Way::launcher, on_fake("", scenario("peak_of_threads"))));
  CHECK(peak["bytes"] == 4 * one_mib + 1024);
  CHECK(peak["paths"][0]["bytes"] == 4 * one_mib);
  CHECK(peak["paths"].size() == 2);
}

TEST_CASE("the summary counts the kernels launched, on released queues too") {
  const Audited run = audit(EITHER_WAY, scenario("seven_launches"));
  CHECK(run.report["processes"].back()["launches"] == 7);
  CHECK_THAT(run.err, Contains("8 commands") && EndsWith("; 7 kernels launched\n"));
}

TEST_CASE("the history has the live bytes of each large path", "[own-driver]") {
  const Json history = audit(Way::launcher, on_fake("", scenario("late_collector")))
                           .report["processes"]
                           .back()["history"];
  const auto results = std::find_if(history["paths"].begin(), history["paths"].end(),
                                    [](const Json& path) { return site_mark(path) == "result"; });
  REQUIRE(results != history["paths"].end());
  const std::size_t first = (*results)["first"];
  REQUIRE(first + (*results)["bytes"].size() == history["live_bytes"].size());
  for (std::size_t i = first; i < history["live_bytes"].size() && history["live_bytes"][i] != 0;
       ++i)
    CHECK((*results)["bytes"][i - first].get<int>() + 1024 == history["live_bytes"][i]);
}

TEST_CASE("the peak and a failure rank lines, with their callers beneath them", "[own-driver]") {
  const std::string words = GENERATE("too-much", "too-much helper");
  const Audited run =
      audit(Way::launcher, on_fake("memory=200000000", scenario("peak_through_callers " + words)));
  CHECK_THAT(run.err, Contains("of which\n          5 buffers (20.0 MiB) from ") &&
                          Contains("live at the failure:\n            5 buffers (20.0 MiB) from "));
  CHECK(occurrences(run.err, "            1 buffer (4.0 MiB) for peak_through_callers at ") == 6);
  CHECK(occurrences(run.err, "            2 buffers (8.0 MiB) for 2 more callers\n") == 2);
}

TEST_CASE("a line with a small caller too is not divided so that it loses its rank",
          "[own-driver]") {
  const Audited run = audit(
      Way::launcher, on_fake("memory=200000000", scenario("peak_through_callers bias too-much")));
  CHECK(bytes_by_line(peak_of(run)["paths"]).at("layer") == 20 * one_mib + 64);
  CHECK_THAT(run.err, Contains("of which\n          6 buffers (20.0 MiB) from ") &&
                          Contains("live at the failure:\n            6 buffers (20.0 MiB) from "));
}

TEST_CASE("memory that a destructor callback hands on does not count twice", "[own-driver]") {
  const std::string words = GENERATE("", "sub-buffer");
  const Audited run =
      audit(Way::launcher, on_fake("", scenario("allocate_on_destruction " + words)));
  CHECK(run.report["processes"].back()["objects"] >= 5);
  CHECK(peak_of(run)["bytes"] == 101 * one_mib + 1024);
  check_no_findings(run);  // the first buffer was not idle at that peak: it was gone
}

TEST_CASE("released memory behind commands stands beside the peak, if there is much of it",
          "[own-driver]") {
  const Audited run = audit(EITHER_WAY, on_fake("", scenario("fill_and_release passes=20")));
  CHECK(peak_of(run)["bytes"] == 2 * one_mib + 1024);
  CHECK(peak_of(run)["bytes_with_held"] == 40 * one_mib + 1024);
  CHECK_THAT(run.err, Contains("peak    2.0 MiB (40.0 MiB with released memory held by commands)"));
  const std::vector<int> released = run.report["processes"].back()["history"]["released_bytes"];
  CHECK(std::ranges::max(released) == 40 * one_mib);
  CHECK(released.back() == 0);

  const Audited waiting =
      audit(Way::launcher, on_fake("", scenario("fill_and_release wait-every=1")));
  CHECK_FALSE(peak_of(waiting).contains("bytes_with_held"));
  CHECK_THAT(waiting.err, !Contains("held by commands"));
}

TEST_CASE("memory from a pool names the line that used it last", "[own-driver]") {
  const auto [words, kind, role] =
      GENERATE(table<std::string, Kind, std::string>({{"", Kind::growth, "path"},
                                                      {"leak", Kind::leak, "path"},
                                                      {"too-much", Kind::out_of_memory, "live"}}));
  CAPTURE(words);
  const Audited run =
      audit(Way::launcher, on_fake("memory=200000000", scenario("pool_changes_hands " + words)));
  const Counts users = {{"hoard", 60 * one_mib}, {"fill buffer", 40 * one_mib}};
  CHECK(site_mark(peak_of(run)["paths"][0]) == "warm-up");
  CHECK(bytes_by_line(peak_of(run)["paths"][0]["last_uses"]) == users);
  const Json path = run.finding(kind, "buffer")["related"][role == "live" ? 1 : 0];
  CHECK(path["role"] == role);
  CHECK(bytes_by_line(path["last_uses"]) == users);
  CHECK(occurrences(run.err, "60 buffers (60.0 MiB) last used in pool_changes_hands") >= 2);
}

TEST_CASE("a buffer in the midst of its release has one last use at the peak, and none after it",
          "[own-driver]") {
  const Audited run = audit(
      Way::launcher, on_fake("memory=200000000", scenario("pool_changes_hands dies-in-release")));
  const auto users_of = [](const Json& path) {
    return bytes_by_line(path.value("last_uses", Json::array()));
  };
  const Counts at_peak = {{"hoard", 60 * one_mib}, {"fill buffer", 40 * one_mib}};
  CHECK(users_of(peak_of(run)["paths"][0]) == at_peak);
  const Counts at_failure = {{"hoard", 60 * one_mib}, {"fill buffer", 39 * one_mib}};
  CHECK(users_of(run.finding(Kind::out_of_memory, "buffer")["related"][1]) == at_failure);
}

TEST_CASE("memory that no command has used names no other line", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("pool_changes_hands unused leak")));
  CHECK_THAT(run.err, Contains("100 buffers") && !Contains("last used"));
}

TEST_CASE("a note about memory comes in full, unless there is something worse", "[own-driver]") {
  const std::string words = GENERATE("late_collector", "context_for_each_request requests=40");
  const Words command = on_fake("", scenario(words));
  const Audited run = audit(Way::launcher, command);
  check_clean(run);
  CHECK_THAT(run.err,
             Contains("  fix     " + run.report["findings"][0]["advice"].get<std::string>()));
  CHECK(audit(Way::launcher, command, {"quiet"}).err.empty());

  if (!on_linux) return;
  Words both = {"sh", "-c", R"("$0" three_buffers; "$@")", program("scenarios")};
  both.insert(both.end(), command.begin(), command.end());
  const Audited worse = audit(Way::launcher, on_fake("", both));
  CHECK_THAT(worse.err, Contains("error: leak") && Contains("note: "));
  CHECK(occurrences(worse.err, "  fix ") == 1);
}

TEST_CASE("results that are released late are idle memory") {
  const Audited run = audit(EITHER_WAY, ON_EITHER_DRIVER(scenario("late_collector")));
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::idle_memory});
  const Json idle = run.finding(Kind::idle_memory, "buffer");
  CHECK(idle["count"] == 24);
  CHECK(idle["bytes"] == 96 * one_mib);
  CHECK(site_mark(idle) == "result");
  CHECK_THAT(idle["advice"].get<std::string>() + idle["details"].dump(), !Contains("collector"));
}

TEST_CASE("a program is not taken for Python because of its name", "[own-driver]") {
  const Workspace workspace;
  std::filesystem::copy_file(program("scenarios"), workspace / "python_port" + executable_suffix);
  const Audited run =
      workspace.audit(Way::launcher, on_fake("", {"./python_port", "late_collector"}));
  CHECK_THAT(run.finding(Kind::idle_memory, "buffer")["advice"], !Contains("collector"));
}

TEST_CASE("idle memory blames the garbage collector of a language that has one",
          "[plain-build][python]") {
  const Audited run = audit(Way::launcher, {python(), SOURCE_DIR "/tests/programs/garbage.py"});
  CHECK(site_mark(run.finding(Kind::idle_memory, "buffer")) == "result");
  CHECK_THAT(run.err, Contains("left to the garbage collector"));
}

TEST_CASE("memory that is small, used later, still in use or just replaced is not idle",
          "[own-driver]") {
  const std::string words =
      GENERATE("late_collector mebibytes=2", "late_collector used-again", "late_collector unwaited",
               "late_collector batch=1 mebibytes=100", "replace_a_buffer");
  CAPTURE(words);
  const Audited run = audit(Way::launcher, on_fake("", scenario(words)));
  check_clean(run);
  CHECK(run.lacks(Kind::idle_memory));
}

TEST_CASE("a hoard is growth, and not idle memory as well", "[own-driver]") {
  CHECK(audit(Way::launcher, on_fake("", scenario("late_collector batch=200"))).kinds() ==
        Kinds{Kind::growth});
}

TEST_CASE("diff says what a running process has gained and lost, by line", "[layer-alone]") {
  const Workspace workspace;
  Subprocess process = workspace.start(scenario("daemon_jobs"), {{"OPENCL_LAYERS", LAYER}});
  const std::string pid = std::to_string(process.pid());
  const auto snapshot_after = [&](int jobs, const std::string& file) {
    for (int job = 0; job < jobs; ++job) {
      process.write("\n");
      REQUIRE(process.read_line() == "idle");
    }
    REQUIRE(workspace.run({CLLEAK, "report", pid, "--json", file}).status == 0);
  };
  REQUIRE(process.read_line() == "idle");
  snapshot_after(0, "start.json");
  snapshot_after(5, "jobs.json");
  snapshot_after(1, "end.json");

  const Audited gained = workspace.with_report(
      workspace.run({CLLEAK, "diff", "start.json", "jobs.json", "--json=report.json"}));
  CHECK(gained.status == 0);
  CHECK_THAT(gained.err,
             Contains("changed +5 buffers (5.0 MiB) from daemon_jobs") && !Contains("  most "));
  CHECK(bytes_by_line(gained.report["processes"][0]["state"]["changes"]) ==
        Counts{{"job", 5 * one_mib}});
  CHECK(workspace.run({CLLEAK, "report", "report.json"}).err == gained.err);

  CHECK_THAT(workspace.run({CLLEAK, "diff", "jobs.json", "end.json"}).err,
             Contains("changed -1 buffer (8.0 MiB) from daemon_jobs"));
  CHECK_THAT(workspace.run({CLLEAK, "diff", "end.json", "end.json"}).err,
             Contains("changed Nothing has changed"));
  CHECK(bytes_by_line(workspace.report({pid, "--baseline=start.json"})
                          .report["processes"][0]["state"]["changes"]) ==
        Counts{{"job", 5 * one_mib}, {"pool", -8 * one_mib}});
}
