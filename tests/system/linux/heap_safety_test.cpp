// --heap beside other allocators, threads, forks and runtimes, and where it cannot work.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

const std::string interposer = std::filesystem::path(LAYER).replace_filename("libclleak_heap.so");

}  // namespace

TEST_CASE("jemalloc and tcmalloc are sampled too", "[own-driver][plain-build]") {
  const Environment allocator = {
      {"LD_PRELOAD", GENERATE("libjemalloc.so.2", "libtcmalloc_minimal.so.4")}};
  const std::string way = GENERATE("malloc", "new", "aligned_new");
  CAPTURE(allocator, way);
  const auto run = [&](const std::string& words) {
    return Workspace().audit(Way::launcher, on_fake("", scenario(words + " " + way)), {"heap=1"},
                             allocator);
  };
  const Audited growing = run("keep_blocks pieces=64");
  CHECK_THAT(growing.err, !Contains("cannot be preloaded"));
  const Json growth = growing.finding(Kind::heap_growth, "context");
  CHECK(site_mark(growth) == way);
  CHECK(growth["bytes"].get<double>() == Approx(1000 * (32 << 10)).epsilon(0.2));
  check_no_findings(run("keep_blocks fixed"));
  CHECK(run("free_before_wait read").kinds() == Kinds{Kind::host_memory});
}

TEST_CASE("threads, forks, exceptions and plug-ins do not harm the sampler",
          "[own-driver][plain-build]") {
  const Environment allocator = {
      {"LD_PRELOAD", GENERATE("", "libjemalloc.so.2", "libtcmalloc_minimal.so.4")}};
  CAPTURE(allocator);
  const Audited run =
      Workspace().audit(Way::launcher, on_fake("", scenario("stress_heap")), {"heap=1"}, allocator);
  CHECK(run.out == "done\n");
  check_no_findings(run);
}

TEST_CASE("a C program's plug-in keeps its own new", "[own-driver][plain-build]") {
  const Audited run =
      audit(Way::launcher, on_fake("", {program("own_new_host"), library("own_new")}), {"heap=1"});
  CHECK(run.out == "its own new\n");
  check_no_findings(run);
}

TEST_CASE("a process that a script starts is sampled", "[own-driver][plain-build]") {
  const Words command =
      Words{"sh", "-c", R"("$@" && exec "$@")", "sh"} + on_fake("", scenario("keep_blocks"));
  CHECK(audit(Way::launcher, command, {"heap=1"})
            .finding(Kind::heap_growth, "context")["processes"]
            .size() == 2);
}

TEST_CASE("without the option nothing is interposed", "[own-driver][plain-build]") {
  const Workspace workspace;
  const Words maps = {"--allow-unaudited", "cat", "/proc/self/maps"};
  CHECK_THAT(workspace.run(Words{CLLEAK} + maps).out, !Contains("libclleak_heap"));
  CHECK_THAT(workspace.run(Words{CLLEAK, "--heap"} + maps).out, Contains("libclleak_heap"));
}

TEST_CASE("the layer alone samples if the interposer is preloaded, and else has a gap",
          "[own-driver][plain-build]") {
  const Words command = on_fake("", scenario("keep_blocks bytes=65536"));
  CHECK(Workspace().audit(Way::layer, command, {"heap=1"}, {{"LD_PRELOAD", interposer}}).kinds() ==
        Kinds{Kind::heap_growth});
  const Audited without = audit(Way::layer, command, {"heap=1"});
  CHECK(without.verdict() == "incomplete");
  CHECK_THAT(without.report["gaps"].at(0), Contains("libclleak_heap.so was not in its LD_PRELOAD"));
  CHECK_THAT(without.finding(Kind::driver_growth, "context")["advice"], !Contains("Run again"));
}

TEST_CASE("a program that cannot be sampled runs all the same, and has a gap",
          "[own-driver][plain-build]") {
  const auto [name, why] =
      GENERATE(table<std::string, std::string>({{"inlined_asan", "it runs under a sanitizer"},
                                                {"own_malloc", "it has a malloc of its own"}}));
  const bool is_child = GENERATE(false, true);
  CAPTURE(name, is_child);
  const Words command = (is_child ? Words{"env"} : Words{}) + Words{program(name)};
  const Environment environment = {{"OCL_ICD_VENDORS", fake_vendors},
                                   {"ASAN_OPTIONS", "detect_leaks=0"}};
  const Audited run = Workspace().audit(Way::launcher, command, {"heap=1"}, environment);
  CHECK(run.kinds() == Workspace().audit(Way::launcher, command, {}, environment).kinds());
  REQUIRE(run.report["gaps"].size() == 1);
  CHECK_THAT(run.report["gaps"][0], StartsWith("--heap could not sample process") && EndsWith(why));
  CHECK(run.err.starts_with("clleak: warning: --heap cannot sample " + program(name) + ", since " +
                            why) == !is_child);
}

TEST_CASE("LeakSanitizer finds no more for the interposer", "[own-driver][plain-build]") {
  const Audited run = audit(Way::launcher, on_fake("", {program("fork_under_asan")}), {"heap=1"});
  CHECK_THAT(run.err, Contains("it runs under a sanitizer") && !Contains("LeakSanitizer"));
  CHECK(run.status == 0);
}

TEST_CASE("a static program gets a warning before it starts", "[own-driver][plain-build]") {
  const Audited run = audit(Way::launcher, {program("static_program")}, {"heap=1"});
  CHECK_THAT(run.err, StartsWith("clleak: warning: --heap cannot sample") &&
                          Contains("it is linked statically"));
  CHECK(run.verdict() == "unaudited");
}

TEST_CASE("Python's objects have their lines, large and small",
          "[own-driver][plain-build][ctypes]") {
  const std::string sort = GENERATE("large", "small");
  const Words command = on_fake("", {python(), SOURCE_DIR "/tests/programs/heap_cases.py", sort});
  const Audited run = audit(Way::launcher, command, {"heap=1"});
  CAPTURE(sort, run.err);
  CHECK(run.lacks(Kind::driver_growth));
  CHECK(run.findings(Kind::heap_growth).at(0)["severity"] == "warning");
  if (run.out == "free-threaded\n") {
    CHECK_THAT(run.err, Contains("tracemalloc finds their lines"));
  } else {
    CHECK(site_mark(run.findings(Kind::heap_growth).at(0)) == sort);
  }
  CHECK(run.findings(Kind::heap_growth).at(0)["bytes"] > 24 << 20);
  check_no_findings(audit(Way::launcher, command + Words{"fixed"}, {"heap=1"}));
}
