// Debian 12's packages on PoCL 3.1. The answers come from replaying a full log of their calls.
#include "common/text/strings.hpp"
#include "tests/support/audit.hpp"

using namespace test;

namespace {

Words ffmpeg(const std::string& filter) {
  return clleak::split(
      "ffmpeg -nostdin -v error -init_hw_device opencl=ocl -filter_hw_device ocl -f lavfi "
      "-i testsrc=size=128x128:rate=25:duration=2 -vf format=yuv420p,hwupload," +
          filter + ",hwdownload,format=yuv420p -f framecrc -",
      ' ');
}

const Words pyopencl = {python(), SOURCE_DIR "/tests/programs/arrays.py"};

}  // namespace

TEST_CASE("ffmpeg's deshake_opencl leaks 548 events and a kernel", "[plain-build][pocl]") {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, ffmpeg("deshake_opencl"));
  CHECK(run.status == 23);
  CHECK(run.totals(Kind::leak) == Counts{{"event", 548}, {"kernel", 1}});
  CHECK(run.report["findings"].size() <= 10);
  CHECK(run.report["findings"].size() == run.findings(Kind::leak).size());
  CHECK(run.finding(Kind::leak, "kernel")["kernels"] == Words{"transform"});
  CHECK(occurrences(run.err, "\n") <= 50);
  CHECK_THAT(run.err, Contains("548 events never released") && Contains("1 kernel never released"));
  CHECK(occurrences(run.err, "no line numbers for libavfilter") == 1);
  for (const Json& leak : run.findings(Kind::leak)) {
    CHECK_THAT(site_of(leak)["module"], StartsWith("libavfilter.so"));
    // Some stages stop well before the last frame has left the filter.
    CHECK(leak["trend"] == (leak["object"] == "event" ? "kept-leaking" : "one-off"));
  }
}

TEST_CASE("ffmpeg's avgblur_opencl and sobel_opencl are clean, with the same frames",
          "[plain-build]") {
  const std::string filter = GENERATE("avgblur_opencl", "sobel_opencl");
  // sobel_opencl releases four null handles each time it is torn down, which ffmpeg 7 does twice.
  const bool is_ffmpeg_7 =
      Workspace().run({"ffmpeg", "-version"}).out.starts_with("ffmpeg version 7");
  const Counts null_handles =
      filter == "sobel_opencl" ? Counts{{"buffer", is_ffmpeg_7 ? 8 : 4}} : Counts{};
  const Words command = ffmpeg(filter);
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, command);
  CHECK(run.totals(Kind::null_handle) == null_handles);
  CHECK(occurrences(run.err, "note: null-handle") == std::ssize(null_handles));
  check_clean(run);
  CHECK(occurrences(run.out, "\n0, ") == 50);
  CHECK(run.out == Workspace().run(command).out);
}

TEST_CASE("clinfo and clpeak are clean", "[plain-build][many-launches]") {
  const Words command = GENERATE(Words{"clinfo"}, Words{"clpeak", "--kernel-latency"});
  check_no_findings(audit(EITHER_WAY_ON_OWN_POCL, command));
}

// It makes a context of each device type, and PoCL returns one even where that fails.
TEST_CASE("clinfo is clean under the quarantine", "[plain-build]") {
  check_no_findings(audit(Way::launcher, {"clinfo"}, {"quarantine=1"}));
}

TEST_CASE("CLBlast is clean", "[plain-build]") {
  const auto [routine, result] =
      GENERATE(table<std::string, std::string>({{"axpy", "3\n"}, {"sgemm", "16\n"}}));
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, {program("blas"), routine});
  CHECK(run.out == result);
  CHECK(run.totals(Kind::late_call).contains("program"));
  CHECK(occurrences(run.err, "note: late-call") == 1);
  check_clean(run);
}

TEST_CASE("PyOpenCL array arithmetic is clean", "[plain-build][python]") {
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, pyopencl);
  CHECK(run.out == "1023\n");
  check_clean(run);
}

TEST_CASE("PyOpenCL ending in os._exit is live-at-death", "[plain-build][python]") {
  const Audited run = audit(Way::launcher, pyopencl + Words{"_exit"});
  CHECK(run.status == 0);
  CHECK(run.lacks(Kind::leak));
  CHECK(run.totals(Kind::live_at_death).at("context") == 1);
  CHECK(run.totals(Kind::live_at_death).at("buffer") >= 1);
}

TEST_CASE("PyOpenCL events kept in a list are growth, at the Python line",
          "[plain-build][python]") {
  const Words command = {pyopencl.front(), SOURCE_DIR "/tests/programs/hoard.py"};
  const Audited run = audit(EITHER_WAY_ON_OWN_POCL, command);
  CHECK(run.out == "1000\n");
  CHECK(run.kinds() == Kinds{Kind::growth});
  const Json growth = run.finding(Kind::growth, "event");
  // Python 3.13 takes the first launch along another path through the interpreter.
  CHECK((growth["count"] == 1000 || growth["count"] == 999));
  CHECK(site_mark(growth) == "step");
  CHECK(site_of(growth)["function"] == "step");
  CHECK_THAT(site_of(growth)["source"], Contains("return values + 1"));
  CHECK(mark_of(growth["stack"][growth["stack"].size() - 2]) == "loop");
  check_no_findings(audit(Way::launcher, command + Words{"fixed"}));
}

TEST_CASE("two Python lines that launch one kernel are two findings", "[plain-build][python]") {
  const Audited run = audit(Way::launcher, {python(), SOURCE_DIR "/tests/programs/launches.py"});
  Counts events;
  for (const Json& finding : run.findings(Kind::live_at_death)) {
    if (finding["object"] == "event") events[site_mark(finding)] = finding["count"];
  }
  CHECK(events == Counts{{"first", 3}, {"second", 6}});
}

TEST_CASE("another thread's gc.disable() is not undone",
          "[own-driver][plain-build][free-threaded]") {
  // Only on a build that the layer does not know does it pause the collector.
  const Words disguise = GENERATE(Words{}, Words{library("unknown_python")});
  const Audited run =
      audit(Way::launcher,
            on_fake("", Words{python(), SOURCE_DIR "/tests/programs/collector.py"} + disguise));
  CHECK(run.out == "undone 0 times\n");
  CHECK(site_mark(run.finding(Kind::leak, "context")) == "context");
}

TEST_CASE("correct programs stay as they are under --heap", "[plain-build]") {
  const Words command = GENERATE(ffmpeg("avgblur_opencl"), Words{"clinfo"},
                                 Words{program("blas"), "sgemm"}, pyopencl);
  CAPTURE(command);
  const Audited run = audit(Way::launcher, command, {"heap=1"});
  check_clean(run);
  CHECK(run.kinds() == audit(Way::launcher, command).kinds());
}
