#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

Json suspect_of(const Json& leak) {
  std::vector<Json> suspects;
  std::copy_if(leak["related"].begin(), leak["related"].end(), std::back_inserter(suspects),
               [](const Json& path) { return path["role"] == "suspect"; });
  REQUIRE(suspects.size() == 1);
  return suspects.front();
}

}  // namespace

TEST_CASE("a handle class that retains what it adopts is the suspect") {
  const Json leak = audit(EITHER_WAY, scenario("owner_retains_too")).finding(Kind::leak, "event");
  CHECK(related(leak, Role::suspect) == Counts{{"adopt", 5}});
  CHECK(related(leak, Role::retained) == Counts{{"adopt", 5}});
  CHECK(related(leak, Role::released) == Counts{{"owner", 5}});
  CHECK_THAT(leak["advice"], Contains("suspect clRetainEvent"));
  check_no_findings(audit(Way::launcher, scenario("owner_retains_too fixed")));
}

TEST_CASE("one unpaired retain stands out among 10,000 pairs") {
  const Json leak =
      audit(Way::launcher, scenario("one_retain_in_many")).finding(Kind::leak, "buffer");
  CHECK(suspect_of(leak)["count"] == 1);
  CHECK(mark_of(suspect_of(leak)["stack"][1]) == "remember");
  CHECK(related(leak, Role::retained) == Counts{{"hold", 10'001}});
  CHECK(related(leak, Role::released) == Counts{{"drop", 10'001}});

  CHECK(related(audit(Way::launcher, scenario("one_retain_in_one_function"))
                    .finding(Kind::leak, "buffer"),
                Role::suspect) == Counts{{"extra", 1}});
}

TEST_CASE("balanced retains are not blamed for a release that is missing") {
  const Json leak = audit(Way::launcher, scenario("one_retain_in_many forget-creation"))
                        .finding(Kind::leak, "buffer");
  CHECK(suspect_of(leak)["call"] == "clCreateBuffer");
  CHECK_THAT(leak["advice"], !Contains("clRetainMemObject"));
  CHECK(related(audit(Way::launcher, scenario("three_buffers")).finding(Kind::leak, "buffer"),
                Role::suspect)
            .empty());
}

TEST_CASE("the ledger does not grow with retains and releases", "[layer-alone]") {
  const auto ledger_size = [](const std::string& pairs) {
    const Workspace workspace;
    const Subprocess process =
        workspace.start(on_fake("", scenario("one_retain_in_many meet pairs=" + pairs)),
                        {{"OPENCL_LAYERS", LAYER}});
    REQUIRE(process.read_line() == "ready");
    return std::filesystem::file_size(workspace.ledgers().at(0));
  };
  CHECK(ledger_size("10") == ledger_size("200000"));
}

TEST_CASE("an object with too many retain sites gets no suspect, and the report says so") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("retain_from_many_places")));
  CHECK(related(run.finding(Kind::leak, "buffer"), Role::suspect).empty());
  CHECK_THAT(run.err, Contains("cannot name a suspect"));
}

TEST_CASE("retains that differ only in a caller are counted apart") {
  const Json leak = audit(Way::launcher, scenario("retains_in_turn")).finding(Kind::leak, "buffer");
  Counts by_caller;
  for (const Json& path : leak["related"]) {
    if (path["role"] == "retained") by_caller[mark_of(path["stack"][1])] = path["count"];
  }
  CHECK(by_caller == Counts{{"one in three", 300}, {"two in three", 600}});
}
