// Starting and shutting down the layer, and living beside other code.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

constexpr const char* oclgrind_vendors = BUILD_DIR "/tests/oclgrind_vendors/";

bool skipped_for_lack_of_oclgrind() {
  if (std::filesystem::exists(oclgrind_vendors)) return false;
  WARN("SKIPPED: Oclgrind is not installed");
  SUCCEED();  // or Catch2 would fail the test for having no assertion
  return true;
}

}  // namespace

TEST_CASE("the layer answers a loader's questions", "[own-driver]") {
  CHECK(Workspace().run(stub_scenario("layer_info"), {{"OPENCL_LAYERS", LAYER}}).out ==
        "0 100 0 -30 -30 0 clleak " CLLEAK_VERSION);
}

TEST_CASE("a loader's table may be shorter or longer than the layer's", "[own-driver]") {
  const auto [entries, answer] = GENERATE(
      table<std::string, std::string>({{"88", "0 88"}, {"150", "0 149"}, {"400", "0 149"}}));
  const Audited run = audit(EITHER_WAY, stub_scenario("table_size") + Words{"entries=" + entries});
  CHECK(run.out == answer);
  CHECK(run.totals(Kind::leak) == Counts{{"context", 1}});
}

TEST_CASE("a table that lacks what the layer needs is refused, and the run is unaudited",
          "[own-driver]") {
  const Audited run = audit(Way::launcher, stub_scenario("table_size") + Words{"entries=5"});
  CHECK(run.out == "-30 0");
  CHECK(run.verdict() == "unaudited");
}

TEST_CASE("a layer that is started twice keeps one audit", "[own-driver]") {
  const std::string between = GENERATE("", "no-shutdown");
  const Audited run = audit(EITHER_WAY, stub_scenario("restarted_layer " + between));
  CHECK(run.totals(Kind::leak) == Counts{{"context", 1}});
  CHECK(run.report["processes"][0]["objects"] == 2);
  CHECK(occurrences(run.err, "SUMMARY:") == 1);
  // Releases after the loader's end never reach the layer, and the leak says so.
  CHECK(occurrences(run.err, "OCL_ICD_FORCE_LEGACY_TERMINATION=1") == (between.empty() ? 1 : 0));
}

TEST_CASE("libOpenCL may be closed and opened again") {
  const Way way = EITHER_WAY;
  const Json leak = audit(way, {program("reopen_loader")}).finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 2);
  CHECK(site_mark(leak) == "reopened");
  check_no_findings(audit(way, {program("reopen_loader"), "fixed"}));
}

TEST_CASE("with layers above and below, the line is still the program's", "[needs-layers]") {
  const Workspace workspace;
  std::filesystem::copy_file(library("counting_layer"), workspace / "above.so");
  const Audited run = workspace.audit(
      Way::layer, scenario("three_buffers"), {},
      {{"OPENCL_LAYERS", library("counting_layer") + ":" LAYER ":" + workspace / "above.so"}});
  CHECK(occurrences(run.out, "the other layer saw a buffer") == 8);
  CHECK(mark_of(run.finding(Kind::leak, "buffer")["stack"][0]) == "buffer");
}

TEST_CASE("a program that is built with AddressSanitizer can be audited",
          "[own-driver][plain-build]") {
  const Audited run = Workspace().audit(EITHER_WAY, on_fake("", {program("inlined_asan")}), {},
                                        {{"ASAN_OPTIONS", "detect_leaks=0"}});
  CHECK(run.status == 23);
  CHECK(site_mark(run.finding(Kind::leak, "buffer")) == "grow");
  CHECK_THAT(run.err, !Contains("Sanitizer"));
}

TEST_CASE("the program's own spdlog and the layer's do not meet") {
  const Audited run = audit(Way::layer, {program("own_spdlog")}, {"on-misuse=block"});
  CHECK(run.out == "[own] -34\n");
  CHECK_THAT(run.err, StartsWith("clleak: over-release: 1 context") && !Contains("[own]"));
}

TEST_CASE("on Oclgrind, a queue that is never flushed is a backlog", "[own-driver][plain-build]") {
  if (skipped_for_lack_of_oclgrind()) return;
  const Words on_oclgrind = {"env", std::string("OCL_ICD_VENDORS=") + oclgrind_vendors};
  const Audited run = audit(EITHER_WAY, on_oclgrind + scenario("never_flushed"));
  CHECK(run.kinds() == Kinds{Kind::backlog});
  const Json backlog = run.finding(Kind::backlog, "queue");
  CHECK(backlog["count"] == 12'000);
  CHECK(mark_of(backlog["stack"][1]) == "unflushed");
  CHECK_THAT(run.err, Contains("had never flushed"));
  check_no_findings(audit(Way::launcher, on_oclgrind + scenario("never_flushed fixed")));
}

TEST_CASE("the oclgrind command is named as an obstacle, and --loader takes its place",
          "[own-driver][plain-build][stand-in]") {
  if (skipped_for_lack_of_oclgrind()) return;
  const Workspace workspace;
  const Result bypassed = workspace.run(Words{CLLEAK, "oclgrind"} + scenario("three_buffers"));
  CHECK_THAT(bypassed.err, Contains("the oclgrind command takes OpenCL calls") &&
                               Contains("--loader") && Contains("clleak: unaudited"));

  const std::filesystem::path driver =
      clleak::read_file(std::string(oclgrind_vendors) + "oclgrind.icd");
  const std::string library = driver.parent_path() / "liboclgrind-rt.so";
  const Result audited =
      workspace.run(Words{CLLEAK, "--loader", library} + scenario("three_buffers"));
  CHECK_THAT(audited.err, Contains("error: leak: 3 buffers"));
}
