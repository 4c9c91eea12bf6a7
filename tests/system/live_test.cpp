// What clleak says while the program runs.
#include <csignal>
#include <regex>

#include "common/ledger/folder.hpp"
#include "tests/support/audit.hpp"

using namespace test;

namespace {

std::string next_line_with(const Subprocess& process, const std::string& part) {
  std::string line = process.read_line();
  while (!line.empty() && line.find(part) == std::string::npos) line = process.read_line();
  return line;
}

}  // namespace

TEST_CASE("the layer alone warns in one line, at most once for each doubling", "[layer-alone]") {
  const Workspace workspace;
  Subprocess process = workspace.start(with_stderr_in_stdout(scenario("bursts 39000 39000 meet")),
                                       {{"OPENCL_LAYERS", LAYER}});
  const std::string hint = "per second; see: clleak report " + std::to_string(process.pid());
  for (const std::string depth : {"10,001", "20,002"}) {
    CHECK_THAT(process.read_line(),
               StartsWith("clleak: possible backlog: " + depth + " unfinished commands") &&
                   EndsWith(hint));
  }
  CHECK(process.read_line() == "at the peak");
  const std::string rest = process.finish().out;
  CHECK_THAT(rest, !Contains("possible") && Contains(clean_end_with_layer_alone));
}

TEST_CASE("the launcher warns with the source line while the program runs") {
  const auto [words, warning] = GENERATE(table<std::string, std::string>(
      {{"bursts 10001 meet", "possible backlog: 10,001 unfinished commands"},
       {"hoard_events frames=1500 meet", "events alive, and [0-9,.]+ more per second"}}));
  const Workspace workspace;
  Subprocess launcher = workspace.start(with_stderr_in_stdout(Words{CLLEAK} + scenario(words)));
  CHECK(std::regex_search(next_line_with(launcher, "possible"), std::regex(warning)));
  CHECK_THAT(launcher.read_line(),
             Contains("where   Session::fill at ") && Contains("session.hpp:"));
  CHECK_THAT(launcher.read_line(), Contains("| ok(clEnqueueFillBuffer("));
  CHECK_THAT(launcher.finish().out, !Contains("possible"));
}

TEST_CASE("growth and held bytes are warned of once for each doubling") {
  const Way way = EITHER_WAY;
  CHECK(occurrences(audit(way, scenario("hoard_events frames=7000")).err, "possible growth") == 3);
  if (skip_for_lack_of(Feature::early_unmap)) return;
  CHECK(occurrences(audit(way, scenario("map_and_release passes=300")).err,
                    "MiB of released memory held by") == 2);
}

TEST_CASE("live warnings go to stderr, can be turned off, and decide nothing") {
  const Way way = EITHER_WAY;
  const Words equal_bursts = scenario("bursts 11000 11000");
  const Audited run = audit(way, equal_bursts, {"log-file=log"});
  check_clean(run);
  CHECK(occurrences(run.err, "possible backlog") == 1);
  CHECK(audit(way, equal_bursts, {"live-warnings=no", "quiet"}).err.empty());
}

TEST_CASE("a warning that nobody reads does not harm the program", "[linux]") {
  const Way way = EITHER_WAY;
  const Words closed_stderr = {"sh", "-c", R"(mkfifo p; true <p & exec 2>p; wait; exec "$@")",
                               "sh"};
  const Words command = scenario("bursts 11000 11000");
  const Workspace workspace;
  const Result result = way == Way::launcher
                            ? workspace.run(closed_stderr + Words{CLLEAK} + command)
                            : workspace.run(closed_stderr + command, {{"OPENCL_LAYERS", LAYER}});
  CHECK(result.status == 0);
}

TEST_CASE("report shows a running process, by its pid or its launcher's, and leaves it alone") {
  const Way way = EITHER_WAY;
  const Workspace workspace;
  const Words command = scenario("hoard_events meet");
  Subprocess process = way == Way::launcher ? workspace.start(Words{CLLEAK} + command)
                                            : workspace.start(command, {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");

  // Linux finds it from another TMPDIR too.
  const Audited run =
      on_linux ? Workspace().report_on(process.pid()) : workspace.report_on(process.pid());
  CHECK(run.kinds() == Kinds{Kind::growth});
  const Json state = run.report["processes"][0]["state"];
  CHECK(state["memory"] > 0);
  CHECK(state["depth"] == 0);
  CHECK(state["objects"].back() == Json{{"object", "event"}, {"count", 5000}});
  CHECK(mark_of(state["sites"][0]["stack"][1]) == "hoard");
  CHECK_THAT(run.err, Contains("is still running") &&
                          Contains("\n            5,000 events from Session::fill"));

  const Result result = process.finish();
  CHECK(result.status == 0);
  const bool reports_by_itself = on_linux || way == Way::launcher;
  CHECK_THAT(reports_by_itself ? result.err : workspace.report_on(process.pid()).err,
             Contains("warning: growth:"));
}

TEST_CASE("report finds a running backlog, by the process's own limit", "[layer-alone]") {
  const Workspace workspace;
  Subprocess process =
      workspace.start(scenario("bursts 500 meet"),
                      {{"OPENCL_LAYERS", LAYER}, {"CLLEAK_OPTIONS", "max-in-flight=499"}});
  REQUIRE(process.read_line() == "at the peak");
  const Audited run = workspace.report_on(process.pid());
  CHECK(run.kinds() == Kinds{Kind::backlog, Kind::stalled});
  CHECK(run.report["processes"][0]["state"]["depth"] == 500);
}

TEST_CASE("the ledgers of killed processes do not pile up", "[own-driver][layer-alone]") {
  const Workspace workspace;
  for (int i = 0; i < 20; ++i) {
    REQUIRE(workspace.run(on_fake("", scenario("die kill")), {{"OPENCL_LAYERS", LAYER}}).status ==
            128 + SIGKILL);
  }
  CHECK(workspace.ledgers().size() == clleak::most_stale_ledgers + 1);
  CHECK(workspace.run({CLLEAK, "--allow-unaudited", "true"}).status == 0);
  CHECK(workspace.ledgers().size() == clleak::most_stale_ledgers);
}
