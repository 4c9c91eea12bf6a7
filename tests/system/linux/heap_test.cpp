// --heap: whose memory grows. A sanitizer's allocator cannot be sampled, so these need a plain
// build.
#include <regex>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

constexpr double kept_by_program = 1000.0 * (32 << 10);

Audited with_heap(const std::string& script, const std::string& words, const Words& options = {}) {
  return run_on_fake(script, words, Words{"heap=1"} + options);
}

// Samples are no exact count.
Approx within_a_fifth(double bytes) { return Approx(bytes).margin(bytes / 5); }

double bytes_in(const Json& finding) { return finding["bytes"].get<double>(); }

Json programs_growth(const Audited& run) { return run.finding(Kind::heap_growth, "context"); }
Json drivers_growth(const Audited& run) { return run.finding(Kind::driver_growth, "context"); }

}  // namespace

TEST_CASE("with no option, 64 MiB are noted however few the calls", "[own-driver][plain-build]") {
  const std::string words =
      GENERATE("keep_blocks frames=300 bytes=1048576", "keep_blocks frames=12 bytes=8388608",
               "fill_each_frame frames=300 bytes=1048576 heap events");
  CAPTURE(words);
  const Json note = drivers_growth(run_on_fake("", words));
  CHECK(note["severity"] == "note");
  CHECK_THAT(note["advice"], Contains("--heap"));
}

TEST_CASE("with no option and few calls, a smaller rise or one that objects explain is no note",
          "[own-driver][plain-build]") {
  const auto [script, words] = GENERATE(table<std::string, std::string>(
      {{"", "keep_blocks frames=300 bytes=1048576 fixed"},
       {"", "keep_blocks frames=300 bytes=131072"},
       {"", "keep_blocks frames=300 bytes=1048576 until=120"},
       {"late_storage=1", "fill_each_frame frames=100 bytes=1048576 buffers"},
       {"context_bytes=4000000", "context_each_frame keep"}}));
  CAPTURE(words);
  CHECK(run_on_fake(script, words).lacks(Kind::driver_growth));
}

TEST_CASE("what the program keeps is heap-growth at its line, however it was allocated",
          "[own-driver][plain-build]") {
  const std::string way =
      GENERATE("malloc", "calloc", "realloc", "aligned_alloc", "memalign", "posix_memalign", "new",
               "aligned_new", "mmap", "mprotect", "mremap");
  CAPTURE(way);
  const Audited run = with_heap("", "keep_blocks " + way);
  CHECK(run.kinds() == Kinds{Kind::heap_growth});
  const Json growth = programs_growth(run);
  CHECK(growth["severity"] == "warning");
  CHECK(site_mark(growth) == way);
  CHECK(bytes_in(growth) == within_a_fifth(kept_by_program));
  check_no_findings(with_heap("", "keep_blocks fixed " + way));
}

TEST_CASE("heap-growth has the bytes and the rate, on a real runtime", "[plain-build]") {
  const Audited run = audit(Way::launcher, scenario("keep_blocks pieces=512"), {"heap=1"});
  CHECK(run.kinds() == Kinds{Kind::heap_growth});
  CHECK(bytes_in(programs_growth(run)) == within_a_fifth(kept_by_program));
  CHECK(programs_growth(run)["count"].get<double>() == within_a_fifth(512'000));
  CHECK_THAT(run.err,
             Contains("of 64 B on average") && Contains(" KiB for each create or enqueue"));
}

TEST_CASE("heap-growth names the line to change", "[own-driver][plain-build]") {
  const auto [words, mark] =
      GENERATE(table<std::string, std::string>({{"append_to_vector", "append"},
                                                {"keep_through_wrapper", "result"},
                                                {"keep_on_own_thread", "keep"},
                                                {"keep_in_callback build", "keep"},
                                                {"keep_blocks from=600", "malloc"},
                                                {"keep_blocks kill", "malloc"}}));
  CAPTURE(words);
  const Audited run = with_heap("", words);
  CHECK(site_mark(programs_growth(run)) == mark);
  CHECK(run.lacks(Kind::driver_growth));
}

TEST_CASE("what a callback keeps is the program's, on whichever thread it runs", "[plain-build]") {
  const Audited run =
      audit(Way::launcher, ON_EITHER_DRIVER(scenario("keep_in_callback")), {"heap=1"});
  CHECK(run.kinds() == Kinds{Kind::heap_growth});
  CHECK(site_mark(programs_growth(run)) == "keep");
}

TEST_CASE("a cache that fills up is no finding, whoever has it", "[own-driver][plain-build]") {
  const auto [script, words] = GENERATE(
      table<std::string, std::string>({{"", "keep_blocks until=1 bytes=100000000"},
                                       {"", "keep_blocks until=400 bytes=100000"},
                                       {"", "keep_blocks until=700"},
                                       {"", "keep_blocks bytes=4096"},
                                       {"fill_leak=100000000 leaks_until=1", "fill_each_frame"},
                                       {"thread_leak=100000 leaks_until=400", "fill_each_frame"}}));
  CAPTURE(script, words);
  check_no_findings(with_heap(script, words));
}

TEST_CASE("to fill what was allocated once is only a note", "[own-driver][plain-build]") {
  const Audited run = with_heap("", "append_to_vector reserved");
  check_clean(run);
  CHECK(run.kinds() == Kinds{Kind::heap_growth});
  CHECK(site_mark(programs_growth(run)) == "reserve");
}

TEST_CASE("a driver's leak has its size, its call, its line and its module",
          "[own-driver][plain-build]") {
  const auto [script, words, bytes, call, mark, rate] =
      GENERATE(table<std::string, std::string, double, std::string, std::string, std::string>(
          {{"fill_leak=16384", "fill_each_frame", 16384e3, "clEnqueueFillBuffer", "fill",
            " KiB for each clEnqueueFillBuffer"},
           {"fill_leak=300", "fill_each_frame frames=60000", 18e6, "clEnqueueFillBuffer", "fill",
            " B for each clEnqueueFillBuffer"},
           {"thread_leak=16384", "fill_each_frame", 16384e3, "clEnqueueFillBuffer", "fill",
            " KiB for each command, on a thread of its own"},
           {"context_leak=2000000", "context_each_frame", 80e6, "clCreateContext", "each context",
            " MiB for each clCreateContext"},
           {"argument_leak=8000", "only_set_arguments", 32e6, "clSetKernelArg", "argument",
            " KiB for each clSetKernelArg"}}));
  CAPTURE(script);
  const Audited run = with_heap(script, words);
  check_clean(run);
  const Json note = drivers_growth(run);
  CHECK(bytes_in(note) == within_a_fifth(bytes));
  CHECK(note["calls"] == Words{call});
  CHECK(site_mark(note) == mark);
  CHECK(note["driver"] == "fake 9.9 on gpu (OpenCL 1.2 fake)");
  CHECK_THAT(run.err, Contains(rate) && Contains("allocated at libfake_driver.so+0x") &&
                          Contains("the driver is fake 9.9"));
}

TEST_CASE("the quarantine does not hide a driver's leak", "[own-driver][plain-build]") {
  const Audited run =
      with_heap("device=cpu fill_leak=10000", "fill_each_frame buffers fixed", {"quarantine=1"});
  CHECK(bytes_in(drivers_growth(run)) == within_a_fifth(20e6));
}

TEST_CASE("a driver's leaks and the program's are told apart in one run",
          "[own-driver][plain-build]") {
  const Audited run = with_heap("fill_leak=20000 thread_leak=30000", "fill_each_frame heap");
  CHECK(run.kinds() == Kinds{Kind::heap_growth, Kind::driver_growth});
  CHECK(bytes_in(programs_growth(run)) == within_a_fifth(kept_by_program));
  const Json note = drivers_growth(run);
  REQUIRE(note["parts"].size() == 2);
  CHECK(bytes_in(note["parts"][0]) == within_a_fifth(30e6));
  CHECK(bytes_in(note["parts"][1]) == within_a_fifth(20e6));
  CHECK(note["figures"]["programs_share"] == programs_growth(run)["bytes"]);
}

TEST_CASE("a driver's leak shows beside leaked objects", "[own-driver][plain-build]") {
  const auto [script, words] = GENERATE(table<std::string, std::string>(
      {{"device=cpu thread_leak=20000", "fill_each_frame buffers"},
       {"late_storage=1 thread_leak=20000", "fill_each_frame buffers"},
       {"event_bytes=30000 thread_leak=20000", "fill_each_frame events"}}));
  CAPTURE(script);
  const Audited run = with_heap(script, words);
  CHECK(run.kinds() == Kinds{Kind::leak, Kind::driver_growth});
  CHECK(bytes_in(drivers_growth(run)) == within_a_fifth(40e6));
}

TEST_CASE("what the driver has for objects and commands is not its growth",
          "[own-driver][plain-build]") {
  const auto [script, words] = GENERATE(table<std::string, std::string>(
      {{"event_bytes=30000", "fill_each_frame events"},
       {"device=cpu", "fill_each_frame buffers"},
       {"late_storage=1", "fill_each_frame buffers"},
       {"late_storage=1 keeps=filled", "fill_each_frame buffers fixed"},
       {"device=cpu keeps=filled", "fill_each_frame buffers fixed"},
       {"device=cpu event_bytes=30000", "fill_each_frame buffers fixed"},
       {"context_bytes=4000000", "context_each_frame keep"},
       {"", "bursts 60000"},
       {"device=cpu", "map_and_release passes=400"}}));
  const Words options = {GENERATE("quarantine=0", "quarantine=1")};
  CAPTURE(script, words, options);
  const Audited run = with_heap(script, words, options);
  CHECK(run.lacks(Kind::driver_growth));
  CHECK(run.kinds() == run_on_fake(script, words, options).kinds());
}

TEST_CASE("200,000 leaked events are a leak, and the runtime gets no blame",
          "[plain-build][many-launches]") {
  const Audited run =
      audit(Way::launcher, scenario("hoard_events frames=200000 leak=200000"), {"heap=1"});
  CHECK(run.totals(Kind::leak) == Counts{{"event", 200'000}});
  CHECK(run.lacks(Kind::driver_growth));
  const Json owners = run.report["processes"][0]["heap"]["highest"];
  CHECK(owners["objects"] > 200'000 * 100);
}

TEST_CASE("a backlog's memory is held by commands, and then is nobody's",
          "[plain-build][many-launches]") {
  const Audited run =
      audit(Way::launcher, {demo("flush_only"), "--hold-device", "--kernels", "60000"}, {"heap=1"});
  CHECK(run.kinds() == Kinds{Kind::backlog});
  const Json heap = run.report["processes"][0]["heap"];
  CHECK(heap["highest"]["held"] > 60'000 * 200);
  CHECK(heap["last"]["held"] < 1 << 20);
  CHECK_THAT(run.err, Contains("at its highest: held by commands "));
}

TEST_CASE("memory that the allocator does not give back is nobody's", "[own-driver][plain-build]") {
  const Audited run = with_heap("", "fragment_heap");
  CHECK(run.kinds() == Kinds{Kind::driver_growth});
  const Json note = drivers_growth(run);
  CHECK(note["bytes"] == 0);
  CHECK(note["figures"]["unowned"].get<double>() == within_a_fifth(64e6));
  CHECK_THAT(note["summary"],
             Contains("nobody's: it was freed, and the allocator has not given it back"));
}

TEST_CASE("a running process has its findings and its owners", "[own-driver][plain-build]") {
  const Workspace workspace;
  Subprocess process = workspace.start(
      Words{CLLEAK, "--heap"} + on_fake("fill_leak=20000", scenario("fill_each_frame heap meet")));
  REQUIRE(process.read_line() == "at the end");
  const Audited run = workspace.report_on(process.pid());
  CHECK(run.kinds() == Kinds{Kind::heap_growth, Kind::driver_growth});
  const Json& live = run.report["processes"].back();
  CHECK(live["heap"]["last"]["program"].get<double>() == within_a_fifth(kept_by_program));
  CHECK(live["heap"]["last"]["driver"].get<double>() == within_a_fifth(20e6));
  CHECK(live["history"]["owners"]["driver"].size() == live["history"]["microseconds"].size());
  CHECK_THAT(run.err, Contains("by owner: the program "));
}

TEST_CASE("rules and baselines accept what --heap finds", "[own-driver][plain-build]") {
  const Workspace workspace;
  const auto run = [&](const std::string& words, const Words& options) {
    return workspace.audit(Way::launcher, on_fake("fill_leak=20000", scenario(words)),
                           Words{"heap=1"} + options);
  };
  const std::string both = "fill_each_frame heap";
  write_file(workspace / "saved.json", run(both, {"gen-suppressions=made.supp"}).report.dump());
  check_no_findings(run(both, {"suppressions=made.supp"}));
  check_no_findings(run(both, {"baseline=saved.json"}));
  CHECK(run(both + " frames=2000", {"baseline=saved.json"}).kinds() ==
        Kinds{Kind::heap_growth, Kind::driver_growth});

  write_file(workspace / "own.supp",
             GENERATE("driver-growth:^scenarios$\n",
                      "driver-growth:clEnqueueFillBuffer < Session::fill\n"));
  CHECK(run(both, {"suppressions=own.supp"}).kinds() == Kinds{Kind::heap_growth});
}

TEST_CASE("the reports of two runs add up", "[own-driver][plain-build]") {
  const Workspace workspace;
  for (const std::string name : {"one.json", "other.json"})
    write_file(workspace / name,
               with_heap("fill_leak=20000", "fill_each_frame heap").report.dump());
  const Audited both = workspace.report({"one.json", "other.json"});
  CHECK(bytes_in(programs_growth(both)) == within_a_fifth(2 * kept_by_program));
  CHECK(bytes_in(drivers_growth(both)) == within_a_fifth(40e6));
  CHECK(std::regex_search(both.err,
                          std::regex(": (1[789]|2[012]).. KiB for each clEnqueueFillBuffer")));
}

TEST_CASE("a forked child's rate leaves out its parent's calls", "[own-driver][plain-build]") {
  const Json note = drivers_growth(with_heap("fill_leak=20000", "fill_again_in_child"));
  REQUIRE(note["parts"].size() == 2);
  for (const Json& part : note["parts"])
    CHECK(part["figures"]["function_calls"].get<double>() == within_a_fifth(1000));
}

TEST_CASE("a free before the wait is host-memory, at the free", "[own-driver][plain-build]") {
  const auto [words, free, enqueue] = GENERATE(table<std::string, std::string, std::string>(
      {{"write", "early free", "write"},
       {"read", "early free", "read"},
       {"read new", "early delete", "read"},
       {"write mmap", "early munmap", "write"},
       {"fill", "early free", "fill buffer"},
       {"kernel", "early free", "kernel"},
       {"kernel out-of-order", "early free", "kernel"}}));
  CAPTURE(words);
  const Audited run = with_heap("", "free_before_wait " + words);
  CHECK(run.kinds() == Kinds{Kind::host_memory});
  const Json fault = run.finding(Kind::host_memory, "buffer");
  CHECK(fault["reason"] == "freed-early");
  CHECK(site_mark(fault) == free);
  CHECK(related(fault, Role::enqueued) == Counts{{enqueue, 1}});
}

TEST_CASE("a free after the wait, or in a destructor callback, is clean", "[plain-build]") {
  const std::string words =
      GENERATE("write fixed", "read fixed", "fill fixed", "kernel fixed", "kernel destructor");
  CAPTURE(words);
  check_no_findings(
      audit(Way::launcher, ON_EITHER_DRIVER(scenario("free_before_wait " + words)), {"heap=1"}));
}

TEST_CASE("an early free explains the crash that follows", "[own-driver][plain-build]") {
  const Audited run = with_heap("", "free_before_wait kernel crash");
  CHECK_THAT(first_title(run.err), Contains("host-memory: host memory was freed"));
  CHECK_THAT(run.err, Contains("still needed by clEnqueueNDRangeKernel of vector_add"));
  CHECK(run.report["absorbed"].at(0)["kind"] == "crash");
}

TEST_CASE("an early free explains a death in a call, though the signal is unknown",
          "[own-driver][plain-build]") {
  const Words command = behind_script(scenario("free_before_wait write program"));
  const Audited run = audit(Way::launcher, on_fake("aborts=clReleaseProgram", command), {"heap=1"});
  CHECK_THAT(first_title(run.err), Contains("host-memory: host memory was freed"));
  CHECK(run.report["absorbed"].at(0)["kind"] == "crash");
  const Audited survivor = audit(Way::launcher, on_fake("", command), {"heap=1"});
  CHECK_FALSE(survivor.finding(Kind::host_memory, "buffer")["figures"].contains("explains_death"));
}
