#include <sstream>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

Counts stack_use_in(const std::string& output) {
  Counts bytes;
  std::istringstream lines(output);
  for (std::string name; lines >> name;) lines >> bytes[name];
  return bytes;
}

}  // namespace

TEST_CASE("the layer needs no more than 2 KiB of the program's stack", "[plain-build][native]") {
  const Workspace workspace;
  const Words command =
      on_fake(GENERATE(std::string(), as_pocl), Words{"LD_BIND_NOW=1"} + scenario("stack_use"));
  const Counts bare = stack_use_in(workspace.run(command).out);
  const Audited run = workspace.audit(EITHER_WAY, command, {"max-in-flight=100"});
  CHECK_THAT(run.err, Contains("possible backlog") && Contains("possible growth"));
  REQUIRE(bare.size() == 11);
  for (const auto& [work, bytes] : bare) {
    CAPTURE(work, bytes);
    CHECK(stack_use_in(run.out).at(work) - bytes <= 2048);
  }
}

#ifdef __x86_64__
TEST_CASE("a stack that was switched by hand is walked no further than its top", "[plain-build]") {
  const Audited run = audit(Way::launcher, on_fake("", scenario("hand_switched_stack") +
                                                           Words{GENERATE("", "in-handler")}));
  CHECK(run.status == 23);
  const Json leak = run.finding(Kind::leak, "buffer");
  CHECK(leak["count"] == 2);
  CHECK(mark_of(leak["stack"][1]) == "on fibre");
}
#endif

TEST_CASE("a plug-in has the same stack each time that it is loaded") {
  // Past 512 addresses, the layer stops remembering where each plug-in has been.
  const auto [how, each] =
      GENERATE(table<Words, int>({{Words(), 20}, {Words{"moving", "rounds=600"}, 300}}));
  const Words plugins = {library("plugin"), library("other_plugin")};
  const Audited run = audit(Way::launcher, on_fake("", scenario("reload_plugins") + plugins + how));
  Counts leaked;
  for (const Json& leak : run.findings(Kind::leak)) {
    leaked[site_mark(leak)] = leak["count"];
    REQUIRE(leak["parts"].size() == 1);
    CHECK(leak["parts"][0]["creations"].size() == 1);  // one for each stack in the ledger
  }
  CHECK(leaked == Counts{{"plug-in", each}, {"other plug-in", each}});
}
