// Functions that the program looks up by name.
#include <filesystem>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

void check_usm(const Words& command) {
  const Audited run = audit(Way::launcher, command, {"on-misuse=block"});
  CHECK(run.kinds() == Kinds{Kind::over_release, Kind::freed_in_use, Kind::leak});
  CHECK(site_mark(run.finding(Kind::over_release, "usm")) == "usm again");
  CHECK(site_mark(run.finding(Kind::freed_in_use, "usm")) == "usm in use");
  CHECK(site_mark(run.finding(Kind::leak, "usm")) == "usm");
  CHECK(run.finding(Kind::leak, "usm")["bytes"] == 400);
  check_no_findings(audit(Way::launcher, command + Words{"fixed"}));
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
  check_no_findings(audit(Way::launcher, command + Words{"fixed"}));
}

TEST_CASE("USM is followed on the fake driver", "[own-driver]") {
  check_usm(on_fake("", scenario("unified_memory")));
}

TEST_CASE("USM is followed on the real runtime") {
  if (skip_for_lack_of(Feature::usm)) return;
  check_usm(scenario("unified_memory"));
}

TEST_CASE("semaphores and the KHR and INTEL creators are followed", "[own-driver]") {
  CHECK(audit(Way::launcher, on_fake("", scenario("extension_creators"))).totals(Kind::leak) ==
        Counts{{"buffer", 1}, {"program", 1}, {"queue", 1}, {"semaphore", 1}});
  check_no_findings(audit(Way::launcher, on_fake("", scenario("extension_creators fixed"))));
}

TEST_CASE("each of two platforms gets its own functions") {
  if (skip_for_lack_of(Feature::command_buffers)) return;
  const Workspace workspace;
  for (const std::string& folder : {vendors(), fake_vendors}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() == ".icd") std::filesystem::copy(file, workspace.path());
    }
  }
  const Environment both = {{"OCL_ICD_VENDORS", workspace / ""}};
  CHECK(workspace.audit(Way::launcher, scenario("two_platforms"), {}, both).totals(Kind::leak) ==
        Counts{{"command-buffer", 3}, {"event", 3}});
  check_no_findings(workspace.audit(Way::launcher, scenario("two_platforms fixed"), {}, both));
}

TEST_CASE("a call of an unknown function that creates or enqueues is a gap, and no false alarm",
          "[own-driver]") {
  const std::string name =
      GENERATE("clCreateBufferFAKE", "clEnqueueMarkerFAKE", "clEnqueueManyArgumentsFAKE");
  const Audited run = audit(Way::launcher, on_fake("", scenario("unknown_extension " + name)));
  CHECK(run.status == 0);
  CHECK(run.verdict() == "incomplete");
  CHECK(run.kinds().empty());
  CHECK_THAT(run.report["gaps"][0], Contains("called " + name));
}

TEST_CASE("to look up an unknown function, however often, is no gap and costs no check",
          "[own-driver]") {
  const Words command = on_fake("", scenario("looked_up_only"));
  const Audited run = audit(Way::launcher, command, {"on-misuse=block"});
  CHECK(run.report["gaps"].empty());
  CHECK(site_mark(run.finding(Kind::over_release, "buffer")) == "still checked");
  check_no_findings(audit(Way::launcher, command + Words{"fixed"}));
}

TEST_CASE("once the stubs have run out, a look-up is a gap", "[own-driver]") {
  const auto verdict = [](const std::string& names) {
    return audit(Way::launcher, on_fake("", scenario("looked_up_only fixed " + names))).verdict();
  };
  CHECK(verdict("names=64") == "clean");
  CHECK(verdict("names=65") == "incomplete");
}

TEST_CASE("that is so in a forked child too, before it has a ledger", "[own-driver][linux]") {
  const auto gaps = [](const std::string& names) {
    return audit(Way::launcher, on_fake("", scenario("look_up_in_child " + names))).report["gaps"];
  };
  CHECK(gaps("names=64").empty());
  CHECK_THAT(gaps("names=65").at(0), Contains("clCreateNumberedFAKE64"));
}

TEST_CASE("imported memory, ARM's SVM, accelerators and host pipes are followed", "[own-driver]") {
  const Words command = on_fake("", scenario("vendor_extensions"));
  const Audited run = audit(Way::launcher, command);
  CHECK(run.report["gaps"].empty());
  CHECK(run.totals(Kind::leak) ==
        Counts{{"accelerator", 1}, {"buffer", 2}, {"event", 1}, {"program", 1}, {"svm", 1}});
  CHECK(site_mark(run.finding(Kind::leak, "accelerator")) == "accelerator");
  CHECK(run.finding(Kind::leak, "buffer")["bytes"] == 48);
  CHECK(site_mark(run.finding(Kind::leak, "event")) == "pipe");
  CHECK(run.finding(Kind::leak, "svm")["bytes"] == 96);
  check_no_findings(audit(Way::launcher, command + Words{"fixed"}));
}

TEST_CASE("an argument that is set by its device address names its buffer", "[own-driver]") {
  const Words command = on_fake("", scenario("device_address"));
  const Json fault = audit(Way::launcher, command).finding(Kind::use_after_release, "buffer");
  CHECK(site_mark(fault) == "address");
  CHECK(fault["bytes"] == 256);
  const std::string excuse = GENERATE("fixed", "past-the-end", "on-two-devices");
  check_no_findings(audit(Way::launcher, command + Words{excuse}));
}

TEST_CASE("an unknown query, or a function that the driver lacks, is no gap", "[own-driver]") {
  const std::string name = GENERATE("clGetEventInfoFAKE", "clCreateNothingFAKE");
  check_no_findings(audit(Way::launcher, on_fake("", scenario("unknown_extension " + name))));
}
