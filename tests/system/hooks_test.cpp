// Every hooked function, on the stub driver.
#include <set>

#include "common/text/strings.hpp"
#include "tests/support/audit.hpp"

using namespace test;

namespace {

std::size_t distinct_calls(const std::vector<Json>& findings) {
  std::set<std::string> calls;
  for (const Json& finding : findings) {
    for (const Json& call : finding["calls"]) calls.insert(call.get<std::string>());
  }
  return calls.size();
}

}  // namespace

TEST_CASE("every create is followed, through either entry point") {
  const std::string entry_point = GENERATE("", "new-entry-point");
  const Way way = EITHER_WAY;
  const Audited run = audit(way, stub_scenario("every_create " + entry_point));
  CHECK(run.totals(Kind::leak) == Counts{{"context", 2},
                                         {"queue", 2},
                                         {"buffer", 3},
                                         {"sub-buffer", 1},
                                         {"image", 9},
                                         {"pipe", 1},
                                         {"sampler", 2},
                                         {"program", 5},
                                         {"kernel", 4},
                                         {"event", 3},
                                         {"sub-device", 4},
                                         {"svm", 1}});
  CHECK(distinct_calls(run.findings(Kind::leak)) == 34);
  check_clean(audit(way, stub_scenario("every_create") + Words{entry_point, "fixed"}));
}

TEST_CASE("every enqueue is followed with the caller's event") {
  const Audited run = audit(Way::launcher, stub_scenario("every_enqueue") + Words{"events"});
  CHECK(run.report["processes"][0]["commands"] == 35);
  CHECK(run.totals(Kind::leak) == Counts{{"event", 33}});
  CHECK(distinct_calls(run.findings(Kind::leak)) == 33);
  CHECK(run.totals(Kind::unfinished_at_exit) == Counts{{"queue", 33}});
}

TEST_CASE("every enqueue is followed with no event") {
  // clEnqueueMarker needs one.
  const Audited run = audit(Way::launcher, stub_scenario("every_enqueue"));
  CHECK(run.status == 0);
  CHECK(run.totals(Kind::unfinished_at_exit) == Counts{{"queue", 32}});
  CHECK(run.lacks(Kind::leak));
  check_clean(audit(Way::launcher, stub_scenario("every_enqueue") + Words{"finished"}));
}

TEST_CASE("a refused enqueue is no command, and each kind of enqueue is seen to fail") {
  const Audited run =
      audit(Way::launcher, stub_scenario("every_enqueue") + Words{"events", "refused"});
  CHECK(run.status == 0);
  CHECK(run.finding(Kind::out_of_memory, "queue")["calls"].size() == 35);
  CHECK(run.report["processes"][0]["commands"] == 0);
}

TEST_CASE("a refused retain or release changes no count") {
  CHECK(audit(Way::launcher, stub_scenario("refused_counts")).totals(Kind::leak) ==
        Counts{{"buffer", 1}});
}

TEST_CASE("creating the default device queue again adds a reference") {
  CHECK(audit(Way::launcher, stub_scenario("default_device_queue")).totals(Kind::leak) ==
        Counts{{"queue", 1}});
}

TEST_CASE("a context holds its sub-devices") {
  const Json leak =
      audit(Way::launcher, stub_scenario("context_on_sub_devices")).finding(Kind::leak, "context");
  CHECK(holds(leak) == Counts{{"sub-device", 2}});
}

TEST_CASE("a failed link's program is followed, even into its callback") {
  CHECK(audit(Way::launcher, stub_scenario("failed_link")).totals(Kind::leak) ==
        Counts{{"program", 1}});
  check_clean(audit(Way::launcher, stub_scenario("failed_link") + Words{"fixed"}));
}

TEST_CASE("the layer exports its entry points and nothing else", "[plain-build][linux]") {
  const Workspace workspace;
  const Result symbols =
      workspace.run({"nm", "--dynamic", "--defined-only", "--just-symbols", LAYER});
  CHECK(clleak::split(symbols.out, '\n') == Words{"clDeinitLayer", "clGetLayerInfo", "clInitLayer",
                                                  "clInitLayerWithProperties", "clleak_find"});

  const std::string needs = workspace.run({"readelf", "--dynamic", LAYER}).out;
  CHECK_THAT(needs, !Contains("libOpenCL") && !Contains("libspdlog") && !Contains("libfmt") &&
                        !Contains("libstdc++"));
  CHECK_THAT(needs, InOrder("libgcc_s", "libunwind"));
}
