// out-of-memory and failed-call.
#include <csignal>
#include <filesystem>
#include <set>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

Words on_small_device(const std::string& words) {
  return on_fake("memory=200000000", scenario(words));
}

// The text of the report, past any live warnings.
std::string first_entry_of(const Audited& run) {
  const std::size_t start = run.err.find("\n\n") + 2;
  return run.err.substr(start, run.err.find("\n\n", start) - start);
}

}  // namespace

TEST_CASE("a working set that does not fit is out-of-memory, with what was live by line",
          "[own-driver]") {
  const Audited run = audit(EITHER_WAY, on_small_device("working_set"));
  const Json failure = run.finding(Kind::out_of_memory, "buffer");
  CHECK(failure["severity"] == "warning");
  CHECK(site_mark(failure) == "matrix");
  CHECK(failure["error"] == "CL_MEM_OBJECT_ALLOCATION_FAILURE");
  CHECK(failure["bytes"] == 85'000'000);
  const Json& figures = failure["figures"];
  CHECK(figures["live_bytes"] == 135'001'024);
  CHECK(figures["device_memory"] == 200'000'000);
  CHECK(figures["contexts"] == 1);
  CHECK(figures["queues"] == 1);
  const Counts live = related(failure, Role::live);
  CHECK(live.at("slices") == 4);
  CHECK(live.at("context") == 1);
  CHECK(failure["related"][1]["bytes"] == 60'000'000);
  CHECK_THAT(run.err, StartsWith("clleak: out-of-memory: clCreateBuffer of 81.1 MiB failed with "
                                 "CL_MEM_OBJECT_ALLOCATION_FAILURE"));

  // The leaks are its consequence in the text, and what they always were in the JSON.
  CHECK(run.status == 23);
  CHECK(run.kinds().front() == Kind::leak);
  CHECK(run.totals(Kind::leak) == Counts{{"buffer", 7}, {"context", 1}, {"queue", 1}});
  CHECK_THAT(
      first_entry_of(run),
      StartsWith("warning: out-of-memory: ") && Contains("The device is full") &&
          Contains("4 buffers (38.1 MiB) from working_set") &&
          Contains("The error path did not release 1 context, 1 queue and 7 buffers (128.7 MiB)"));
  CHECK_THAT(run.err, !Contains("error: leak"));
}

TEST_CASE("with the set-up released first, the working set fits", "[own-driver]") {
  check_no_findings(audit(Way::launcher, on_small_device("working_set fixed")));
}

TEST_CASE("running out is said at once, and is kept if the program recovers or dies",
          "[own-driver][layer-alone]") {
  const Workspace workspace;
  Subprocess process =
      workspace.start(on_small_device("working_set meet"), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "failed");
  ::kill(process.pid(), SIGKILL);
  CHECK_THAT(process.finish().err, Contains("clleak: out-of-memory: clCreateBuffer of 81.1 MiB"));
  const Audited killed = workspace.report_on(process.pid());
  CHECK(related(killed.finding(Kind::out_of_memory, "buffer"), Role::live).at("fields") == 1);
  CHECK_THAT(killed.err, !Contains("warning: live-at-death") && Contains("(live-at-death: "));

  const Audited recovered = audit(Way::launcher, on_small_device("working_set recover"));
  CHECK(recovered.status == 0);
  CHECK(recovered.kinds() == Kinds{Kind::out_of_memory});
  CHECK(related(recovered.finding(Kind::out_of_memory, "buffer"), Role::live).at("setup") == 1);
}

TEST_CASE("the first failure that was not survived leads, and the rest follow from it",
          "[own-driver]") {
  const Audited run = audit(Way::launcher, on_small_device("working_set again abort"));
  CHECK(run.status == status_after_abort);
  const std::vector<Json> failures = run.findings(Kind::out_of_memory);
  REQUIRE(failures.size() == 2);
  for (const Json& failure : failures) {
    CHECK(related(failure, Role::live).at("slices") == 4);
    CHECK(failure["figures"].contains("leads") == (site_mark(failure) == "matrix"));
  }
  CHECK_THAT(first_entry_of(run),
             Contains("of 81.1 MiB") && Contains("Afterwards, clCreateBuffer failed"));
}

TEST_CASE("a probe that was survived does not lead, nor lend its figures", "[own-driver]") {
  const std::string words = GENERATE("", "one-line", "probes", "one-line probes");
  CAPTURE(words);
  const Workspace workspace;
  const Audited run = workspace.audit(Way::launcher, on_small_device("survive_a_probe " + words));
  CHECK_THAT(first_entry_of(run),
             Contains("clCreateBuffer of 66.8 MiB failed") && Contains("with 181.2 MiB live") &&
                 Contains("live at the failure:\n            1 buffer (181.2 MiB) from ") &&
                 !Contains("Afterwards") && !Contains("went on"));
  if (words.empty()) CHECK_THAT(run.err, Contains("effect  The program went on"));
  CHECK(run.err.ends_with(workspace.run({CLLEAK, "report", "report.json"}).err));
  CHECK_THAT(first_entry_of(workspace.report({"report.json", "--verbose"})), Contains("66.8 MiB"));
}

TEST_CASE("the first few failures and the last have what was live", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_small_device("survive_a_probe probes"));
  std::set<int> millions;
  for (const Json& failure : run.findings(Kind::out_of_memory)) {
    for (const Json& part : failure["parts"]) {
      for (const Json& path : part.value("related", failure["related"])) {
        if (path["role"] == "live" && path.value("bytes", 0) > 1024)
          millions.insert(path["bytes"].get<int>() / 1'000'000);
      }
    }
    CHECK(failure["figures"].value("contexts", 1) == 1);
  }
  CHECK(millions == std::set{50, 51, 52, 53, 190});
}

TEST_CASE("a device that is full of released memory says so", "[own-driver]") {
  const Audited run =
      audit(Way::launcher, on_fake("memory=8388608", scenario("fill_the_device_with_released")));
  CHECK(occurrences(run.err, "with 1.0 KiB live and 8.0 MiB released but held by commands") == 2);
  CHECK_THAT(run.err, Contains("5.0 KiB (8.0 MiB with released memory held by commands)"));
  CHECK_THAT(first_entry_of(run), Contains("Wait for commands more often"));
}

TEST_CASE("a request above the largest allocation is told from a full device", "[own-driver]") {
  const Audited run = audit(
      Way::launcher, on_fake("memory=900000000 largest=80000000", scenario("working_set recover")));
  CHECK_THAT(
      first_entry_of(run),
      Contains("The request alone is above the device's largest allocation, which is 76.3 MiB") &&
          Contains("Split the data") && !Contains("is full"));
}

TEST_CASE("a real driver's refusal of such a request names the limit") {
  const Audited run = audit(Way::launcher, scenario("above_largest_allocation"));
  const Json failure = run.report["findings"].at(0);
  CHECK(site_mark(failure) == "too large");
  CHECK(failure["bytes"] > failure["figures"]["largest_allocation"]);
  CHECK_THAT(run.err, Contains("above the device's largest allocation"));
}

TEST_CASE("the size of an image that does not fit comes from its shape", "[own-driver]") {
  CHECK(audit(Way::launcher, on_small_device("image_too_large"))
            .finding(Kind::out_of_memory, "image")["bytes"] == 8192 * 8192 * 4);
}

TEST_CASE("SVM that is refused is out-of-memory only if the device supports the request",
          "[own-driver]") {
  const auto [words, kind] =
      GENERATE(table<std::string, Kind>({{"", Kind::out_of_memory},
                                         {"fine-grain", Kind::failed_call},
                                         {"millions=300", Kind::failed_call}}));
  CAPTURE(words);
  const Audited run = audit(Way::launcher, on_small_device("svm_does_not_fit " + words));
  CHECK(run.kinds() == Kinds{kind});
  CHECK(site_mark(run.finding(kind, "svm")) == "shared");
  CHECK_THAT(run.err, Contains("MiB returned NULL"));
}

TEST_CASE("running out of contexts counts them, by line", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_fake("contexts=9", scenario("contexts_until_full")));
  const Json failure = run.finding(Kind::out_of_memory, "context");
  CHECK(failure["error"] == "CL_OUT_OF_HOST_MEMORY");
  CHECK(failure["figures"]["contexts"] == 9);
  CHECK_THAT(first_entry_of(run),
             Contains("live at the failure:\n            8 contexts from contexts_until_full") &&
                 Contains("probably too many contexts"));
}

TEST_CASE("a leak that filled the device is no consequence of running out", "[own-driver]") {
  const Audited run = audit(Way::launcher, on_small_device("leak_until_full"));
  CHECK(related(run.finding(Kind::leak, "buffer"), Role::failed).empty());
  CHECK_THAT(first_entry_of(run), StartsWith("warning: out-of-memory: "));
  CHECK_THAT(run.err, Contains("error: leak: 49 buffers"));
}

TEST_CASE("a rule or a baseline can accept running out", "[own-driver]") {
  const Workspace workspace;
  const Words command = on_small_device("working_set recover");
  REQUIRE(workspace.audit(Way::launcher, command, {"gen-suppressions=known.supp"}).verdict() ==
          "findings");
  std::filesystem::rename(workspace / "report.json", workspace / "known.json");
  check_no_findings(workspace.audit(Way::launcher, command,
                                    {GENERATE("suppressions=known.supp", "baseline=known.json")}));
}

TEST_CASE("each sort of failed call is named once for its site, with the error") {
  const Audited run = audit(EITHER_WAY, scenario("each_sort_of_failure"));
  check_clean(run);
  std::map<std::string, std::string> errors;
  for (const Json& failure : run.findings(Kind::failed_call))
    errors[site_mark(failure)] = failure["error"];
  CHECK(errors == std::map<std::string, std::string>{
                      {"build", "CL_BUILD_PROGRAM_FAILURE"},
                      {"create", "CL_INVALID_KERNEL_NAME"},
                      {"argument", "CL_INVALID_ARG_INDEX"},
                      {"failed launch", "CL_INVALID_KERNEL_ARGS"},
                      {"wait", "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"}});
  CHECK_THAT(run.err, Contains("note: failed-call: clSetKernelArg failed with CL_INVALID_ARG_INDEX "
                               "(3 times); see each_sort"));
}

TEST_CASE("a failed query, or a look for a type of device, is no finding") {
  check_no_findings(audit(Way::launcher, scenario("failed_queries")));
  check_no_findings(audit(Way::launcher, on_fake("", scenario("failed_queries custom-device"))));
}

TEST_CASE("leaks that follow an early return point to the failed call") {
  const Audited run =
      audit(Way::launcher, scenario(GENERATE("early_return", "early_return go-on")));
  CHECK(run.status == 23);
  const std::vector<Json> leaks = run.findings(Kind::leak);
  CHECK(leaks.size() == 3);
  for (const Json& leak : leaks) CHECK(related(leak, Role::failed) == Counts{{"failed launch", 1}});
  CHECK_THAT(first_entry_of(run), Contains("never released after clEnqueueNDRangeKernel failed") &&
                                      Contains("skipped after clEnqueueNDRangeKernel failed with "
                                               "CL_INVALID_KERNEL_ARGS in try_launch"));
  check_no_findings(audit(Way::launcher, scenario("early_return fixed")));
}

TEST_CASE("a leak in a function that went on after the failure does not point to it") {
  const Audited run = audit(Way::launcher, scenario("early_return handled leak"));
  CHECK(run.kinds() == Kinds{Kind::leak, Kind::failed_call});
  CHECK(related(run.finding(Kind::leak, "buffer"), Role::failed).empty());
}

TEST_CASE("a loop that skips its release whenever a call fails points to that call") {
  const Json leak = audit(Way::launcher, scenario("skip_in_loop")).finding(Kind::leak, "buffer");
  CHECK(related(leak, Role::failed) == Counts{{"bad fill", 9}});
}

TEST_CASE("a call with objects of two contexts shows where both were made") {
  const Audited run = audit(Way::launcher, scenario("stale_context"));
  const Json failure = run.finding(Kind::failed_call, "queue");
  CHECK(failure["error"] == "CL_INVALID_CONTEXT");
  CHECK(related(failure, Role::created) == Counts{{"first context", 1}, {"second context", 1}});
  CHECK(related(failure, Role::mismatched).contains("cached"));
  CHECK_THAT(run.err, Contains("one context comes from clCreateContext in stale_context") &&
                          Contains("had already released one of the two"));
  CHECK(related(run.finding(Kind::leak, "kernel"), Role::failed).empty());
  check_no_findings(audit(Way::launcher, scenario("stale_context fixed")));
}
