// over-release, use-after-release, wrong-type, freed-in-use, and --on-misuse.
#include <csignal>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

// What a driver does with a bad call is anyone's guess, so most tests keep it from the driver.
Audited blocked(const Words& command, Way way = Way::launcher) {
  return audit(way, command, {"on-misuse=block"});
}

}  // namespace

TEST_CASE("a second release is an over-release, with the creation and the first") {
  const Audited run = blocked(scenario("two_owners buffers=3"), EITHER_WAY);
  CHECK(run.status == 23);
  CHECK(run.out == "-38\n-38\n-38\n");
  CHECK(run.kinds() == Kinds{Kind::over_release});
  const Json finding = run.finding(Kind::over_release, "buffer");
  CHECK(finding["severity"] == "error");
  CHECK(finding["count"] == 3);
  CHECK(finding["bytes"] == 192);
  CHECK(site_mark(finding) == "second owner");
  CHECK(related(finding, Role::created) == Counts{{"buffer", 3}});
  CHECK(related(finding, Role::released) == Counts{{"first owner", 3}});
  CHECK(occurrences(run.err, "clleak: over-release: 1 buffer (64 B) in clReleaseMemObject") == 1);
}

TEST_CASE("a bad call is recorded before the driver sees it") {
  const Audited run = audit(Way::launcher, scenario("two_owners"));
  CHECK(run.status != 0);
  CHECK(site_mark(run.finding(Kind::over_release, "buffer")) == "second owner");
  CHECK_THAT(run.err, !Contains("never saw the call"));
}

TEST_CASE("on-misuse abort stops the program at the bad call") {
  const Audited run = audit(Way::launcher, scenario("two_owners"), {"on-misuse=abort"});
  CHECK(run.status == status_after_abort);
  CHECK(run.out.empty());
  CHECK(run.kinds().at(0) == Kind::over_release);
  check_clean(audit(Way::launcher, scenario("release_null"), {"on-misuse=abort"}));
}

TEST_CASE("memory that is freed twice is an over-release") {
  if (skip_for_lack_of(Feature::svm)) return;
  const Json finding = blocked(scenario("free_twice")).finding(Kind::over_release, "svm");
  CHECK(site_mark(finding) == "second free");
  CHECK(related(finding, Role::released) == Counts{{"first free", 1}});
}

TEST_CASE("a handle from a query may be used, but not released") {
  check_no_findings(blocked(scenario("release_borrowed_parent")));
  CHECK(site_mark(blocked(scenario("release_borrowed_parent release"))
                      .finding(Kind::over_release, "buffer")) == "borrowed");
  CHECK(site_mark(blocked(scenario("release_borrowed_parent no-query"))
                      .finding(Kind::use_after_release, "buffer")) == "parent's size");
}

TEST_CASE("a context that a library released is a use-after-release") {
  const Audited run = blocked(scenario("library_releases_context"), EITHER_WAY);
  CHECK(run.out == "-34\n");
  const Json finding = run.finding(Kind::use_after_release, "context");
  CHECK(site_mark(finding) == "dead context");
  CHECK(related(finding, Role::released) == Counts{{"library", 1}});
  CHECK(related(finding, Role::created).size() == 1);
  CHECK_THAT(run.err, Contains("created by clCreateContext in") &&
                          Contains("released by clReleaseContext in use_library"));
}

TEST_CASE("a dead handle in a list is named by its index") {
  const Audited run = blocked(scenario("stale_wait_list"));
  CHECK(run.out == "-57\n");
  const Json finding = run.finding(Kind::use_after_release, "event");
  CHECK(site_mark(finding) == "stale list");
  CHECK(finding["figures"]["index"] == 1);
  CHECK(related(finding, Role::released) == Counts{{"profiled", 1}});
  CHECK_THAT(run.err, Contains("entry 1 of the wait list"));
  CHECK_THAT(blocked(scenario("dead_in_a_list")).err, Contains("entry 1 of the list of handles"));
}

TEST_CASE("a dead kernel argument is found at the launch, though its address is in use again") {
  const Audited run = blocked(ON_EITHER_DRIVER(scenario("dead_argument")));
  CHECK(run.out == "-52\n");
  const Json finding = run.finding(Kind::use_after_release, "buffer");
  CHECK(site_mark(finding) == "launch");
  CHECK(finding["kernels"] == Words{"vector_add"});
  CHECK(finding["figures"]["index"] == 2);
  CHECK(related(finding, Role::created) == Counts{{"buffer", 1}});
  CHECK(related(finding, Role::released) == Counts{{"too soon", 1}});
}

TEST_CASE("a live handle of another type is wrong-type") {
  const Audited run = blocked(scenario("swapped_handles"), EITHER_WAY);
  CHECK(run.out == "-36\n");
  CHECK(site_mark(run.finding(Kind::wrong_type, "buffer")) == "swapped");
  CHECK_THAT(run.err, Contains("passed where the call takes a queue"));
}

TEST_CASE("memory that is freed behind a pending user event is freed-in-use") {
  if (skip_for_lack_of(Feature::svm)) return;
  const auto [use, mark] =
      GENERATE(table<std::string, std::string>({{"", "svm fill"}, {"argument", "launch"}}));
  const Audited run = blocked(scenario("free_in_use " + use));
  CHECK(run.kinds() == Kinds{Kind::freed_in_use});
  const Json finding = run.finding(Kind::freed_in_use, "svm");
  CHECK(site_mark(finding) == "early free");
  CHECK(related(finding, Role::created) == Counts{{"svm", 1}});
  CHECK(related(finding, Role::enqueued) == Counts{{mark, 1}});
  CHECK_THAT(run.err, Contains("a user event that is not set"));
}

TEST_CASE("with no user event, only the driver's word proves that memory is in use",
          "[own-driver]") {
  const Words command = scenario("free_in_use no-gate");
  CHECK_THAT(blocked(on_fake("", command)).err,
             Contains("error: freed-in-use") && Contains("The driver said"));
  const Audited quick = blocked(on_fake("pace=100 callbacks=never", command));
  CHECK(quick.status == 0);
  const Json warning = quick.finding(Kind::freed_in_use, "svm");
  CHECK(warning["severity"] == "warning");
  CHECK(site_mark(warning) == "early free");
  CHECK(related(warning, Role::enqueued) == Counts{{"svm fill", 1}});
  CHECK_FALSE(warning["figures"].contains("blocked"));
}

TEST_CASE("SVM that is freed straight after its unmap is a warning, and behind a gate an error") {
  if (skip_for_lack_of(Feature::svm)) return;
  const bool is_gated = GENERATE(false, true);
  // A free that is only a warning reaches the driver, and a real one may crash on it.
  const Words command = scenario(is_gated ? "free_after_unmap gate" : "free_after_unmap");
  const Audited run = blocked(is_gated ? command : on_fake(GENERATE("", "pace=100"), command));
  CHECK(run.kinds() == Kinds{Kind::freed_in_use});
  const Json finding = run.finding(Kind::freed_in_use, "svm");
  CHECK(finding["severity"] == (is_gated ? "error" : "warning"));
  CHECK(site_mark(finding) == "free");
  CHECK(related(finding, Role::enqueued) == Counts{{"unmap", 1}});
}

TEST_CASE("SVM may be freed after a wait, by a command, or in that command's callback") {
  if (skip_for_lack_of(Feature::svm)) return;
  const std::string how = GENERATE("fixed", "enqueued", "in-callback", "in-destructor");
  CAPTURE(how);
  check_no_findings(audit(Way::launcher, scenario("free_after_unmap " + how)));
}

TEST_CASE("each misuse goes once the program is fixed") {
  const std::string name = GENERATE("two_owners", "free_twice", "library_releases_context",
                                    "stale_wait_list", "dead_in_a_list", "dead_argument",
                                    "swapped_handles", "free_in_use", "free_in_use argument");
  CAPTURE(name);
  if (skip_if_unable_to_run(scenario(name))) return;
  check_no_findings(audit(Way::launcher, scenario(name + " fixed")));
}

TEST_CASE("what only looks like misuse is none") {
  const Words command = ON_EITHER_DRIVER(scenario(
      GENERATE("number_like_a_dead_handle", "reused_addresses", "released_event_in_its_callback")));
  CAPTURE(command);
  if (skip_if_unable_to_run(command)) return;
  const Audited run = audit(Way::launcher, command);
  check_clean(run);
  // To get the same addresses again, it makes a queue for each pass.
  CHECK(run.kinds() == (command.back() == "reused_addresses" ? Kinds{Kind::churn} : Kinds{}));
}

TEST_CASE("a kernel at an address that is just being freed has its own arguments", "[own-driver]") {
  CHECK(
      audit(Way::launcher, stub_scenario("kernel_at_old_address")).lacks(Kind::use_after_release));
  CHECK(audit(Way::launcher, stub_scenario("kernel_at_old_address dead-argument"))
            .totals(Kind::use_after_release) == Counts{{"buffer", 1}});
}

TEST_CASE("a user event at a released one's address does not free that one's waiters",
          "[own-driver]") {
  const Audited run = audit(Way::launcher, stub_scenario("user_event_at_old_address"));
  REQUIRE(run.findings(Kind::stalled).size() == 1);
  CHECK_THAT(run.err, Contains("lost user event"));
}
