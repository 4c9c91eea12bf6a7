// Functions that the program looks up by name.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

void check_usm(const Words& command) {
  const Audited run = audit(Way::wrapper, command, {"on-misuse=block"});
  CHECK(run.kinds() == Kinds{Kind::over_release, Kind::freed_in_use, Kind::leak});
  CHECK(site_mark(run.finding(Kind::over_release, "usm")) == "usm again");
  CHECK(site_mark(run.finding(Kind::freed_in_use, "usm")) == "usm in use");
  CHECK(site_mark(run.finding(Kind::leak, "usm")) == "usm");
  CHECK(run.finding(Kind::leak, "usm")["bytes"] == 400);
  check_no_findings(audit(Way::wrapper, command + Words{"fixed"}));
}

}  // namespace

TEST_CASE("command buffers and their commands are followed") {
  const Words command = ON_EITHER_DRIVER(scenario("command_buffer"));
  if (skip_if_unable_to_run(command)) return;
  const Audited run = audit(EITHER_WAY, command);
  CHECK(site_mark(run.finding(Kind::leak, "event")) == "replay");
  const Json leak = run.finding(Kind::leak, "command-buffer");
  CHECK(site_mark(leak) == "record");
  CHECK(holds(leak) == Counts{{"context", 1}, {"queue", 1}});
  CHECK(run.report["processes"][0]["commands"] == 1);
  check_no_findings(audit(Way::wrapper, command + Words{"fixed"}));
}

TEST_CASE("USM is followed on the fake driver") {
  check_usm(on_fake("", scenario("unified_memory")));
}

TEST_CASE("USM is followed on the real runtime") {
  if (skip_for_lack_of(Feature::usm)) return;
  check_usm(scenario("unified_memory"));
}

TEST_CASE("semaphores and the KHR and INTEL creators are followed") {
  CHECK(audit(Way::wrapper, on_fake("", scenario("extension_creators"))).totals(Kind::leak) ==
        Counts{{"buffer", 1}, {"program", 1}, {"queue", 1}, {"semaphore", 1}});
  check_no_findings(audit(Way::wrapper, on_fake("", scenario("extension_creators fixed"))));
}

TEST_CASE("each of two platforms gets its own functions") {
  if (skip_for_lack_of(Feature::command_buffers)) return;
  const Workspace workspace;
  for (const std::string& folder :
       {vendors(), std::string(BUILD_DIR "/tests/fake_driver/vendors")}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() == ".icd") std::filesystem::copy(file, workspace.path());
    }
  }
  const Environment both = {{"OCL_ICD_VENDORS", workspace.path()}};
  CHECK(workspace.audit(Way::wrapper, scenario("two_platforms"), {}, both).totals(Kind::leak) ==
        Counts{{"command-buffer", 3}, {"event", 3}});
  check_no_findings(workspace.audit(Way::wrapper, scenario("two_platforms fixed"), {}, both));
}

TEST_CASE("an unknown extension that creates or enqueues is a gap, and causes no false alarm") {
  const std::string name = GENERATE("clCreateBufferFAKE", "clEnqueueMarkerFAKE");
  const Audited run = audit(Way::wrapper, on_fake("", scenario("unknown_extension " + name)));
  CHECK(run.status == 0);
  CHECK(run.verdict() == "incomplete");
  CHECK(run.kinds().empty());
  CHECK_THAT(run.report["gaps"][0], Contains(name));
}

TEST_CASE("an unknown query, or a function that the driver lacks, is no gap") {
  const std::string name = GENERATE("clGetEventInfoFAKE", "clCreateNothingFAKE");
  check_no_findings(audit(Way::wrapper, on_fake("", scenario("unknown_extension " + name))));
}
