#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("a leak says what, how much and where") {
  const Audited run = audit(EITHER_WAY, scenario("three_buffers"));
  CHECK(run.status == 23);
  CHECK(run.verdict() == "findings");
  CHECK(run.report["format"] == 1);
  CHECK(run.report["complete"] == true);
  CHECK(run.report["processes"][0]["ended"] == "exit");
  CHECK(run.report["processes"][0]["command"] == scenario("three_buffers"));
  REQUIRE(run.report["findings"].size() == 1);

  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["severity"] == "error");
  CHECK(leak["count"] == 3);
  CHECK(leak["bytes"] == 384);
  CHECK(mark_of(leak["stack"].front()) == "buffer");
  CHECK(leak["stack"].front()["function"] == "Session::buffer");
  CHECK(leak["stack"].front()["module"] == "scenarios" + executable_suffix);
  CHECK(leak["stack"].back()["function"] == "main");
  CHECK(holds(leak) == Counts{{"context", 1}});

  CHECK_THAT(run.err, Contains("error: leak: 3 buffers (384 B) never released") &&
                          Contains("| return clCreateBuffer(") && Contains("clReleaseMemObject"));
  CHECK_THAT(run.err, EndsWith("SUMMARY: clleak: findings (1 error); saw 6 objects and 0 commands "
                               "in 1 process; peak 1.4 KiB; 0 kernels launched\n"));
}

TEST_CASE("each leak goes once the program releases the object") {
  const std::string name =
      GENERATE("three_buffers", "two_callers", "kernel_outlives_program", "views_of_a_buffer",
               "event_per_frame", "retained_twice", "revived_parent", "shared_memory",
               "eight_threads", "many_buffers", "library_chains_kernels");
  CAPTURE(name);
  if (skip_if_unable_to_run(scenario(name))) return;
  const Audited fixed =
      without_refused_unmaps(audit(Way::launcher, scenario(name) + Words{"fixed"}));
  CHECK(fixed.status == 0);
  // That one does nothing but make buffers.
  CHECK(fixed.kinds() == (name == "many_buffers" ? Kinds{Kind::growth} : Kinds{}));
}

TEST_CASE("both ways of running give the same report", "[layer-alone]") {
  const std::string name =
      GENERATE("two_callers", "event_per_frame", "one_retain_in_many", "no_context");
  CAPTURE(name);
  const auto without_pid = [&](Way way) {
    Audited run = audit(way, scenario(name));
    const std::string pid = "(pid " + run.report["processes"][0]["pid"].dump() + ")";
    run.err.erase(run.err.find(pid), pid.size());
    run.report["processes"][0].erase("id");
    run.report["processes"][0].erase("pid");
    if (!on_linux) {  // only a launcher learns the status
      run.report["processes"][0].erase("status");
      run.err.erase(0, run.err.find('\n'));
    }
    run.report["processes"][0].erase("history");  // it has times and memory readings
    return run;
  };
  const Audited wrapped = without_pid(Way::launcher);
  const Audited alone = without_pid(Way::layer);
  CHECK(wrapped.report == alone.report);
  CHECK(wrapped.err == alone.err);
  CHECK(wrapped.status == alone.status);
}

TEST_CASE("one site is one finding, with its paths beneath it") {
  const Json leak = audit(Way::launcher, scenario("two_callers")).finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 5);
  CHECK(leak["bytes"] == 410);
  CHECK(mark_of(leak["stack"][1]) == "weights");
  REQUIRE(leak["related"].size() == 2);
  CHECK(leak["related"][0]["role"] == "path");
  CHECK(leak["related"][0]["count"] == 4);
  CHECK(leak["related"][1]["count"] == 1);
  CHECK(mark_of(leak["related"][1]["stack"][1]) == "bias");
}

TEST_CASE("what a leak keeps alive is listed under it") {
  const Audited run = audit(Way::launcher, scenario("kernel_outlives_program"));
  CHECK(run.report["findings"].size() == 1);
  const Json leak = run.finding(Kind::leak, "kernel");
  CHECK(site_mark(leak) == "kernel");
  CHECK(leak["kernels"] == Words{"vector_add"});
  CHECK(holds(leak) == Counts{{"context", 1}, {"program", 1}});
}

TEST_CASE("an object that is still referenced is a leak of its own and is not held") {
  const Audited run = audit(Way::launcher, scenario("leak_and_exit_with") + Words{"0"});
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 1}, {"context", 1}, {"queue", 1}});
  CHECK(holds(run.finding(Kind::leak, "queue")).empty());
  CHECK(site_mark(run.finding(Kind::leak, "context")) == "context");
}

TEST_CASE("views add no bytes and hold their parent") {
  const Audited run = audit(Way::launcher, scenario("views_of_a_buffer"));
  CHECK(run.totals(Kind::leak) == Counts{{"image", 5}, {"sub-buffer", 5}});
  for (const Json& leak : run.findings(Kind::leak)) {
    CHECK(site_mark(leak) == (leak["object"] == "image" ? "view" : "part"));
    CHECK(leak["bytes"] == 0);
    CHECK(holds(leak) == Counts{{"buffer", 1}, {"context", 1}});
    CHECK(leak["holds"][0]["bytes"] == 4096);
  }
}

TEST_CASE("count is objects, not references") {
  const Json leak = audit(Way::launcher, scenario("retained_twice")).finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 1);
  CHECK(leak["figures"]["references"] == 2);
  CHECK_THAT(leak["advice"], Contains("clRetainMemObject"));
}

TEST_CASE("a handle borrowed from a query can be leaked again", "[own-driver]") {
  CHECK(audit(Way::launcher, on_fake("", scenario("revived_parent")))
            .finding(Kind::leak, "buffer")["bytes"] == 4096);
}

TEST_CASE("SVM is followed through each way of freeing it") {
  if (skip_for_lack_of(Feature::svm)) return;
  const Json leak = audit(Way::launcher, scenario("shared_memory")).finding(Kind::leak, "svm");
  CHECK(leak["count"] == 1);
  CHECK(leak["bytes"] == 256);
  CHECK(site_mark(leak) == "svm");
  CHECK(leak["stack"][0]["function"] == "shared_memory::{lambda}");
}

TEST_CASE("a leak says whether it kept growing") {
  const Audited growing = audit(Way::launcher, scenario("event_per_frame"));
  const Json events = growing.finding(Kind::leak, "event");
  CHECK(events["count"] == 100);
  CHECK(events["calls"] == Words{"clEnqueueFillBuffer"});
  CHECK(holds(events) == Counts{{"context", 1}});
  CHECK(events["trend"] == "kept-leaking");
  CHECK_THAT(growing.err, Contains("one per 2 commands"));

  CHECK(audit(Way::launcher, scenario("pool_then_work")).finding(Kind::leak, "buffer")["trend"] ==
        "bounded");
}

TEST_CASE("two leaks at the very end are a bounded set, and are not said to have stopped",
          "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("two_leaks_at_the_end")));
  CHECK(run.finding(Kind::leak, "buffer")["trend"] == "bounded");
  CHECK_THAT(run.err, Contains("trend   a bounded set: it did not go on growing in this run\n"));
}

TEST_CASE("counts are exact with eight threads and callbacks", "[threads]") {
  const Audited run =
      without_refused_unmaps(audit(EITHER_WAY, ON_EITHER_DRIVER(scenario("eight_threads"))));
  CHECK(run.status == 23);
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 8}});
  CHECK(run.report["findings"].size() == 1);
  CHECK(run.report["processes"][0]["commands"] == 12'000);
}

TEST_CASE("the site is the first frame outside CLHPP and the standard library") {
  const Audited run = audit(Way::launcher, scenario("wrappers_never_deleted"));
  const std::vector<Json> leaks = run.findings(Kind::leak);
  REQUIRE(leaks.size() == 2);
  CHECK(site_mark(leaks[0]) == "large");
  CHECK(site_mark(leaks[1]) == "small");
  CHECK(leaks[0]["stack"][0]["function"] == "cl::Buffer::Buffer");
  CHECK_THAT(run.err, Contains("clCreateBuffer, through cl::Buffer::Buffer"));
}

TEST_CASE("an event that a library drops names the library and the kernel") {
  const Json leak =
      audit(Way::launcher, scenario("library_chains_kernels")).finding(Kind::leak, "event");
  CHECK(site_of(leak)["module"] == "libchain_library" + library_suffix);
  CHECK(site_of(leak)["function"] == "chain_kernels");
  CHECK(leak["kernels"] == Words{"scale"});
}
