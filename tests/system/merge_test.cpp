#include "common/text/strings.hpp"
#include "tests/support/audit.hpp"

using namespace test;

namespace {

Audited merge(const Workspace& workspace, const std::string& files) {
  return workspace.report(clleak::split(files, ' '));
}

void save(const Workspace& workspace, const std::string& file, const Words& command) {
  REQUIRE_FALSE(workspace.run(Words{CLLEAK, "--json", file} + command).err.empty());
}

}  // namespace

TEST_CASE("one leak in four MPI ranks merges into one finding that names them",
          "[plain-build][linux]") {
  const Workspace workspace;
  // Open MPI would otherwise insist on ssh and on a network.
  const Words mpirun = {"env",
                        "OMPI_MCA_plm_rsh_agent=false",
                        "OMPI_MCA_oob_tcp_if_include=lo",
                        "mpirun.openmpi",
                        "--allow-run-as-root",
                        "--oversubscribe",
                        "-n",
                        "4"};
  const Result ranks =
      workspace.run(mpirun + Words{CLLEAK, "--fail-on=never", "--json", "out.%h.%p.json"} +
                    scenario("three_buffers"));
  INFO(ranks.err);
  REQUIRE(ranks.status == 0);
  const Audited run = workspace.with_report(
      workspace.run({"sh", "-c", R"("$0" report --json report.json out.*.json)", CLLEAK}));
  CHECK(run.status == 23);
  CHECK(run.report["findings"].size() == 1);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 12);
  CHECK(leak["processes"] == Json{0, 1, 2, 3});
  CHECK(holds(leak) == Counts{{"context", 4}});
  CHECK_THAT(run.err, Contains("12 buffers (1.5 KiB) never released") &&
                          Contains("process ranks 0, 1, 2 and 3"));
}

TEST_CASE("merging joins paths, keeps other findings apart, and takes a file once") {
  const Workspace workspace;
  save(workspace, "a.json", scenario("three_buffers"));
  save(workspace, "b.json", scenario("two_callers"));
  save(workspace, "c.json", scenario("bursts 10001"));
  save(workspace, "d.json", scenario("bursts 12000"));
  const Audited run = merge(workspace, "a.json b.json ./a.json c.json d.json");
  CHECK(run.kinds() == Kinds{Kind::leak, Kind::backlog});
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 8);
  CHECK(leak["related"].size() == 3);
  CHECK(mark_of(leak["stack"][1]) == "weights");
  CHECK(run.finding(Kind::backlog, "queue")["count"] == 22'001);
  CHECK(run.finding(Kind::backlog, "queue")["processes"] == Json{2, 3});
}

TEST_CASE("a merged finding says its new totals") {
  const Workspace workspace;
  for (const char* file : {"a.json", "b.json"})
    save(workspace, file, on_fake("", scenario("exit_behind_gate commands=3")));
  CHECK_THAT(merge(workspace, "a.json").err, Contains("3 commands held up by 1 user event that"));
  const Audited run = merge(workspace, "a.json b.json");
  CHECK(run.finding(Kind::stalled, "event")["figures"]["commands"] == 6);
  CHECK_THAT(run.err, Contains("6 commands held up by 2 user events that the program never set") &&
                          Contains("never waited for 6 commands on 2 queues"));
}

TEST_CASE("a run that audited nothing keeps a merged report from being clean") {
  const Workspace workspace;
  save(workspace, "a.json", scenario("three_buffers fixed"));
  save(workspace, "b.json", scenario("three_buffers fixed"));
  save(workspace, "c.json", {"true"});
  check_clean(merge(workspace, "a.json b.json"));
  CHECK(merge(workspace, "a.json c.json").verdict() == "incomplete");
}

TEST_CASE("a process that is in two inputs counts once") {
  const Workspace workspace;
  write_file(workspace / "rules", "leak:load_bias");
  save(workspace, "a.json", Words{"--suppressions=rules"} + on_fake("", scenario("two_callers")));
  save(workspace, "b.json", on_fake("", scenario("die_behind_gate")));
  save(workspace, "c.json", {"true"});
  const Json once = merge(workspace, "a.json b.json c.json").report;
  REQUIRE(once["suppressions"][0]["hits"] == 1);
  for (const char* files : {"a.json b.json c.json report.json", "report.json c.json a.json"}) {
    const Json again = merge(workspace, files).report;
    for (const char* key : {"findings", "gaps", "suppressions", "processes"})
      CHECK(again[key] == once[key]);
  }
}

TEST_CASE("two processes with the same pid, host and findings count twice") {
  const Workspace workspace;
  save(workspace, "a.json", on_fake("", scenario("three_buffers")));
  Json other = Json::parse(clleak::read_file(workspace / "a.json"));
  other["processes"][0]["id"] = "0123456789abcdef";
  write_file(workspace / "b.json", other.dump());
  CHECK(merge(workspace, "a.json b.json").totals(Kind::leak) == Counts{{"buffer", 6}});
}

TEST_CASE("a process's later record replaces its earlier one, in either order") {
  const Workspace workspace;
  Subprocess running = workspace.start(Words{CLLEAK, "--json=end.json"} +
                                       on_fake("", scenario("leak_after_meeting")));
  REQUIRE_FALSE(running.read_line().empty());
  REQUIRE(workspace.run({CLLEAK, "report", std::to_string(running.pid()), "--json=early.json"})
              .status == 0);
  REQUIRE(running.finish().status == 23);
  for (const char* files : {"early.json end.json", "end.json early.json"}) {
    const Audited run = merge(workspace, files);
    CHECK(run.report["processes"].size() == 1);
    CHECK(run.report["gaps"].empty());
    CHECK(run.kinds() == Kinds{Kind::leak});
  }
}
