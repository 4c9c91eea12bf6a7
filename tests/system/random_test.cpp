// Seeded property tests of the whole product, on the fake driver.
#include <csignal>
#include <random>

#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("random calls give what a simple model expects") {
  const int seed = GENERATE(range(1, 13));
  const std::string script =
      "pace=" + std::to_string(seed * 10) + " late=" + std::to_string(seed % 3);
  CAPTURE(seed);
  const Audited run =
      audit(Way::launcher, on_fake(script, scenario("random_calls seed=" + std::to_string(seed))),
            {"on-misuse=block"});
  Counts found;
  for (const Json& finding : run.report["findings"]) {
    if (finding["severity"] != "error") continue;
    found[finding["kind"].get<std::string>() + " " + finding["object"].get<std::string>()] +=
        finding["figures"].value("calls", finding["count"].get<int>());
  }
  std::string lines;
  for (const auto& [what, count] : found) lines += what + " " + std::to_string(count) + "\n";
  CHECK(run.status == 23);
  CHECK(lines == run.out);
}

TEST_CASE("wherever the process is killed, its ledger reads") {
  std::mt19937 dice(1);
  for (int round = 0; round < 40; ++round) {
    const std::string delay = "microseconds=" + std::to_string(dice() % 20'000);
    CAPTURE(delay);
    const Audited run =
        audit(Way::launcher, on_fake("pace=90", scenario("random_calls_until_killed " + delay)));
    INFO(run.err);
    CHECK(run.status == 128 + SIGKILL);
    CHECK(run.report["lost_records"] == false);
    CHECK(run.totals(Kind::live_at_death).at("context") == 1);
    for (const Kind kind :
         {Kind::leak, Kind::over_release, Kind::use_after_release, Kind::wrong_type})
      CHECK(run.lacks(kind));
  }
}
