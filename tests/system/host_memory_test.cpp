// Host memory that a command or a buffer still needs.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

// The fake driver never touches host memory, so a fault cannot crash it or race with it.
Audited run_faulty(const std::string& words) {
  return without_long_batch(audit(Way::launcher, on_fake("pace=100", scenario(words))));
}

Json only_fault(const Audited& run, const std::string& reason, const std::string& mark) {
  INFO(run.err);
  CHECK(run.kinds() == Kinds{Kind::host_memory});
  CHECK(run.status == 0);
  Json finding = run.findings(Kind::host_memory).at(0);
  CHECK(finding["severity"] == "warning");
  CHECK(finding["reason"] == reason);
  CHECK(site_mark(finding) == mark);
  return finding;
}

void check_legal(const std::string& words) {
  CAPTURE(words);
  const Words command = scenario(words);
  if (!skip_if_unable_to_run(command)) check_no_findings(audit(Way::launcher, command));
}

}  // namespace

TEST_CASE("a non-blocking write from a local that goes out of scope is host-memory",
          "[plain-build]") {
  const Audited run = audit(EITHER_WAY, ON_EITHER_DRIVER(scenario("write_from_local")));
  const Json finding = run.finding(Kind::host_memory, "buffer");
  CHECK(finding["reason"] == "changed-on-stack");
  CHECK(site_mark(finding) == "local");
  CHECK(finding["bytes"] == 32);
  CHECK_THAT(run.err,
             Contains("clleak: host-memory: the source of a non-blocking write, a local") &&
                 Contains("Make the write blocking"));
  check_legal("write_from_local fixed");
}

TEST_CASE("a staging buffer may be reused after each sort of proof, and not before") {
  const std::string proof =
      GENERATE("finish", "events", "callback", "poll", "read", "write", "elsewhere");
  CAPTURE(proof);
  only_fault(run_faulty("reuse_staging " + proof), "changed", "write");
  check_no_findings(run_faulty("reuse_staging fixed " + proof));
  check_legal("reuse_staging fixed " + proof);
}

TEST_CASE("the sample covers the start, the middle and the end of a source", "[own-driver]") {
  only_fault(run_faulty(std::string("reuse_staging finish at=") + GENERATE("31", "128", "255")),
             "changed", "write");
}

TEST_CASE("a source that is freed is found, and the layer never faults on it", "[own-driver]") {
  const auto [how, reason] = GENERATE(table<std::string, std::string>(
      {{"unmapped", "freed"}, {"protected", "freed"}, {"never-there", ""}, {"", ""}}));
  CAPTURE(how);
  const Audited run = run_faulty("write_from_freed " + how);
  reason.empty() ? check_no_findings(run) : void(only_fault(run, reason, "write"));
}

TEST_CASE("a temporary on the heap is found by what free() writes to it",
          "[own-driver][plain-build]") {
  only_fault(run_faulty("write_from_freed heap"), "changed", "write");
}

TEST_CASE("a write is checked before a read may change its source") {
  only_fault(run_faulty("round_trip"), "changed", "write");
  check_legal("round_trip fixed");
}

TEST_CASE("a source that changes among many unwaited writes is found", "[own-driver]") {
  const std::string words =
      std::string("many_writes ") +
      GENERATE("at=0", "at=999", "writes=20000 at=1", "writes=20000 out-of-order at=19999");
  CAPTURE(words);
  CHECK(only_fault(run_faulty(words), "changed", "write")["count"] == 1);
  check_no_findings(run_faulty(words + " fixed"));
}

TEST_CASE("past the limit on watched writes the run has a gap, unless they repeat one source",
          "[own-driver]") {
  const Audited run = run_faulty("many_writes writes=65540 fixed");
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 0);
  CHECK_THAT(run.report["gaps"].at(0), Contains("4 non-blocking writes went unchecked"));
  check_no_findings(run_faulty("many_writes writes=70000 repeats fixed"));
  only_fault(run_faulty("many_writes writes=70000 repeats"), "changed", "write");
}

TEST_CASE("an unrelated command does not hide a changed source", "[own-driver]") {
  const std::string words = std::string("write_after_unrelated ") +
                            GENERATE("svm-fill", "svm-free", "reads", "gate-elsewhere");
  CAPTURE(words);
  const Audited run = run_faulty(words);
  CHECK(run.kinds() == Kinds{Kind::host_memory});
  CHECK(site_mark(run.finding(Kind::host_memory, "buffer")) == "write");
  check_no_findings(run_faulty(words + " fixed"));
}

TEST_CASE("the map of an image excuses only its own memory", "[plain-build]") {
  only_fault(audit(Way::launcher, scenario("write_beside_image_map")), "changed-on-stack", "write");
  check_legal("write_beside_image_map mapped");
}

TEST_CASE("a kernel with a pointer to ordinary memory excuses a source only until it is waited for",
          "[own-driver]") {
  only_fault(run_faulty("write_after_kernel_with_pointer waited"), "changed", "write");
  check_no_findings(run_faulty("write_after_kernel_with_pointer"));
}

TEST_CASE("a long batch does not hide a changed source, and is no gap", "[own-driver]") {
  const std::string words =
      std::string("write_among_long_batches ") +
      GENERATE("before=20000 events", "after=20000 events", "after=100000 events",
               "after=20000 elsewhere", "after=20000 events out-of-order",
               "before=70000 events out-of-order", "after=70000 finish no-other-wait out-of-order");
  CAPTURE(words);
  only_fault(run_faulty(words), "changed", "write");
  check_no_findings(run_faulty(words + " fixed"));
}

TEST_CASE("where the layer has lost track of a wait, only a change after that one is a gap",
          "[own-driver]") {
  const std::string words = "write_among_long_batches after=70000 out-of-order finish";
  const Audited run = run_faulty(words);
  CHECK(run.kinds().empty());
  CHECK(run.verdict() == "incomplete");
  CHECK_THAT(run.report["gaps"].at(0), Contains("1 non-blocking write went unchecked"));
  check_no_findings(run_faulty(words + " fixed"));
}

TEST_CASE("a write stays watched after its queue is released, if another queue waits for it") {
  only_fault(run_faulty("write_on_released_queue"), "changed", "upload");
  check_legal("write_on_released_queue fixed");
}

TEST_CASE("all the rows of one slice of an image are its source", "[plain-build]") {
  CHECK(audit(Way::launcher, scenario("write_one_slice at=31"))
            .finding(Kind::host_memory, "image")["bytes"] == 32);
  check_legal("write_one_slice at=32");
  check_legal("write_one_slice array at=31");
}

TEST_CASE("double buffering is legal only behind events") {
  CHECK(only_fault(run_faulty("double_buffering"), "changed", "write")["count"] == 18);
  check_legal("double_buffering fixed");
}

TEST_CASE("an earlier command may fill a source") {
  const std::string how =
      GENERATE("", "after=100", "host-pointer", "host-pointer released", "native");
  if (how != "native" || on_own_pocl()) check_legal("source_filled_by_command " + how);
}

TEST_CASE("the program may fill a source while a user event gates the write, and no longer") {
  const std::string words = std::string("source_filled_behind_gate ") +
                            GENERATE("", "barrier", "elsewhere", "barrier out-of-order");
  CAPTURE(words);
  only_fault(run_faulty(words), "changed", "write");
  check_legal(words + " fixed");
}

TEST_CASE("out of order, clEnqueueWaitForEvents gates every later write", "[own-driver]") {
  const std::string words = "source_filled_behind_legacy_gate out-of-order";
  only_fault(run_faulty(words), "changed", "write");
  check_no_findings(run_faulty(words + " fixed"));
}

TEST_CASE("a destructor callback may reuse the source of its buffer's write") {
  check_legal("source_freed_by_destructor");
}

TEST_CASE("threads that reuse their sources after random proofs are clean", "[threads]") {
  check_legal("random_legal_transfers seed=" + std::to_string(GENERATE(1, 2, 3)));
}

TEST_CASE("only the bytes of a rectangle or an image are its source", "[plain-build]") {
  const std::string words = std::string("write_a_rectangle ") + GENERATE("", "image");
  CAPTURE(words);
  const Json finding =
      audit(Way::launcher, scenario(words + " at=75")).findings(Kind::host_memory).at(0);
  CHECK(finding["bytes"] == 16);
  for (const char* beside : {" at=67", " at=76", " at=0"}) check_legal(words + beside);
}

TEST_CASE("a non-blocking read that is issued again with no wait is host-memory", "[own-driver]") {
  const Json finding = only_fault(run_faulty("read_each_step"), "read-again", "read");
  CHECK(finding["count"] == 9);
  CHECK(related(finding, Role::enqueued) == Counts{{"read", 9}});
}

TEST_CASE("a host-memory finding does not hide a call that fails at its line") {
  const Audited run = audit(Way::launcher, scenario("read_again_then_fail"));
  CHECK(run.kinds() == Kinds{Kind::host_memory, Kind::failed_call});
  CHECK(site_mark(run.findings(Kind::failed_call).at(0)) == "read");
  CHECK(audit(Way::launcher, scenario("read_again_then_fail fixed")).kinds() ==
        Kinds{Kind::failed_call});
}

TEST_CASE("a read may be repeated after a wait, behind a gate, or once a command has its result") {
  check_legal(std::string("read_each_step ") +
              GENERATE("finish", "events", "poll", "elsewhere", "gated", "sent-on", "onward"));
}

TEST_CASE("live buffers over the same host memory are host-memory if commands use both",
          "[own-driver]") {
  const std::string words = std::string("share_host_memory offset=") + GENERATE("0", "3584");
  const Json finding = only_fault(run_faulty(words), "overlap", "newer");
  CHECK(finding["count"] == 1);
  CHECK(related(finding, Role::created).size() == 1);
}

TEST_CASE(
    "sub-buffers, neighbours, copies, and buffers that are unused or replaced share nothing") {
  check_legal(std::string("share_host_memory ") +
              GENERATE("sub-buffer", "offset=4096", "copy", "unused", "replaced"));
}

TEST_CASE("a transfer through the mapping of a released buffer is host-memory") {
  const std::string call = GENERATE("write", "read");
  const std::string words = call == "read" ? "pinned_staging read" : "pinned_staging";
  const Audited run = run_faulty(words);
  CHECK(run.kinds() == Kinds{Kind::open_mapping, Kind::host_memory});
  CHECK(related(run.finding(Kind::open_mapping, "buffer"), Role::released) ==
        Counts{{"let go", 1}});
  const Json finding = run.finding(Kind::host_memory, "buffer");
  CHECK(finding["reason"] == "released-mapping");
  CHECK(site_mark(finding) == call);
  CHECK(related(finding, Role::created) == Counts{{"owner", 1}});
  CHECK(related(finding, Role::mapped) == Counts{{"map", 1}});
  CHECK(related(finding, Role::released) == Counts{{"let go", 1}});
  check_legal(words + " fixed");
}
