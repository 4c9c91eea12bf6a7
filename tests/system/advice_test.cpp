// Advice must be safe to follow, and must put the fault where it is.
#include "tests/support/audit.hpp"

using namespace test;

TEST_CASE("each demo is clean once its first advice has been followed", "[many-launches]") {
  const Words flush_only = {demo("flush_only"), "--hold-device", "--kernels", "12000"};
  const auto [faulty, kind, advice, mended] = GENERATE_COPY(table<Words, Kind, std::string, Words>({
      {{demo("extra_retain")},
       Kind::leak,
       "Call clReleaseKernel when the owner of the suspect",
       {program("advised_extra_retain")}},
      {{demo("lost_across_functions")},
       Kind::leak,
       "Call clReleaseMemObject on each after its last use",
       {program("advised_lost_across_functions")}},
      {{demo("allocate_in_loop")},
       Kind::churn,
       "Hoist them out of the loop",
       {program("advised_allocate_in_loop")}},
      {flush_only, Kind::backlog, "Wait now and then, say with clFinish every 1,000",
       flush_only + Words{"--finish-every", "1000"}},
  }));
  CAPTURE(faulty);
  const Audited before = audit(Way::launcher, faulty);
  REQUIRE(before.findings(kind).size() == 1);
  CHECK_THAT(before.findings(kind).front()["advice"], StartsWith(advice));
  const Audited after = audit(Way::launcher, mended);
  check_clean(after);
  CHECK(after.lacks(kind));
  CHECK(after.out == before.out);
}

TEST_CASE("for a hand-over, the first advice is the owner's release") {
  const Json leak =
      audit(EITHER_WAY, scenario("hand_over release-scratch")).finding(Kind::leak, "context");
  CHECK(related(leak, Role::suspect) == Counts{{"adopt", 1}});
  CHECK_THAT(leak["advice"],
             StartsWith("Call clReleaseContext when the owner") &&
                 Contains("If nothing there keeps the handle, you can drop that retain"));
  check_no_findings(audit(Way::launcher, scenario("hand_over release-scratch fixed")));
  // This is why the other fix comes second.
  CHECK_FALSE(audit(Way::launcher, scenario("hand_over release-scratch drop-the-retain"),
                    {"on-misuse=block"})
                  .lacks(Kind::use_after_release));
}

TEST_CASE("a table of different kernels is a one-off, with its programs", "[own-driver]") {
  const std::string words = GENERATE("kernel_table", "kernel_table numbered kernels=10");
  const Audited run = audit(EITHER_WAY, on_fake("", scenario(words)), {"leaks=recurring"});
  check_clean(run);
  for (const std::string object : {"kernel", "program"})
    CHECK(run.finding(Kind::leak, object)["trend"] == "one-off");
}

TEST_CASE("kernels that are made again, or numbered without end, keep leaking", "[own-driver]") {
  const std::string words =
      GENERATE("kernel_table passes=2", "kernel_table kernels=1 passes=5", "kernel_table numbered");
  const Audited run = audit(Way::launcher, on_fake("", scenario(words)), {"leaks=recurring"});
  CHECK(run.status == 23);
  for (const std::string object : {"kernel", "program"})
    CHECK(run.finding(Kind::leak, object)["trend"] == "kept-leaking");
}

TEST_CASE("the share that is released tells an overwritten variable from a skipped branch") {
  const auto advice = [](const std::string& words) {
    return audit(Way::launcher, scenario(words))
        .finding(Kind::leak, "event")["advice"]
        .get<std::string>();
  };
  CHECK_THAT(advice("overwritten_event"), Contains("variable that is overwritten"));
  CHECK_THAT(advice("overwritten_event branch"), Contains("a branch or an early return"));
}

TEST_CASE("a retain inside PyOpenCL is shown, and is not the user's fault",
          "[plain-build][python][pocl]") {
  const Words script = {python(), SOURCE_DIR "/tests/programs/binding_fault.py"};
  const Audited own = audit(Way::launcher, script + Words{"own"});
  CHECK_THAT(own.finding(Kind::leak, "kernel")["advice"], StartsWith("Let the PyOpenCL object"));
  // Later releases of PyOpenCL need not have the fault.
  if (python() != "/usr/bin/python3") return;
  const Audited run = audit(Way::launcher, script + Words{"binding"});
  CHECK_THAT(run.finding(Kind::leak, "kernel")["advice"],
             StartsWith("The fault is in PyOpenCL, not in your code."));
  CHECK_THAT(run.err, Contains("PyOpenCL calls the suspect clRetainKernel by itself, in _cl."));
}

TEST_CASE("a leak inside a library says so, and a retain that the user asked for does not") {
  CHECK_THAT(
      audit(Way::launcher, scenario("library_chains_kernels")).err,
      Contains(", inside libchain_library" + library_suffix + "\n") && !Contains("not yours"));
  CHECK_THAT(audit(Way::launcher, {demo("extra_retain")}).err,
             !Contains(" inside ") && !Contains("by itself") && !Contains("not in your code"));
}

TEST_CASE("with no line of the user's, a leak stays in its library", "[linux]") {
  const Workspace workspace;
  REQUIRE(workspace.run({"objcopy", "--strip-debug", program("scenarios"), "app"}).status == 0);
  CHECK_THAT(workspace.audit(Way::launcher, {"./app", "library_chains_kernels"}).err,
             Contains("inside libchain_library.so.\n          clleak cannot tell whether"));
}

TEST_CASE("a second release on a reused address shows the release of the earlier object",
          "[own-driver][layer-alone]") {
  const auto over_release = [](const std::string& words) {
    return audit(Way::layer, stub_scenario(words)).finding(Kind::over_release, "buffer");
  };
  const Json reused = over_release("finalizer_releases_again");
  CHECK(related(reused, Role::released) == Counts{{"finalizer", 1}});
  CHECK(related(reused, Role::released_earlier) == Counts{{"explicit", 1}});
  CHECK(related(over_release("finalizer_releases_again fresh"), Role::released_earlier).empty());
}

TEST_CASE("an argument that a live kernel keeps is not the driver's fault", "[own-driver]") {
  const std::string words = GENERATE("kernel_keeps_argument", "kernel_keeps_argument sub-buffer");
  const Audited run = audit(EITHER_WAY, on_fake("keeps=arguments", scenario(words)));
  CHECK(run.kinds() == Kinds{Kind::leak});
  CHECK(holds(run.finding(Kind::leak, "kernel"))["buffer"] == 1);
  CHECK_THAT(run.err, Contains("1 buffer (64.0 KiB)"));
  check_no_findings(audit(Way::launcher, on_fake("keeps=arguments", scenario(words + " fixed"))));

  // This driver lets go of arguments, and the next keeps the buffer though the kernel has gone.
  CHECK_FALSE(
      holds(audit(Way::launcher, on_fake("", scenario(words))).finding(Kind::leak, "kernel"))
          .contains("buffer"));
  CHECK(audit(Way::launcher, on_fake("keeps=filled", scenario(words + " fixed"))).kinds() ==
        Kinds{Kind::driver_held});
}

TEST_CASE("no real driver is blamed for a live kernel's argument") {
  CHECK(audit(Way::launcher, scenario("kernel_keeps_argument")).kinds() == Kinds{Kind::leak});
}
