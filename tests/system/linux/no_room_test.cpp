// With no room for its records, the program runs on and the report says what is missing.
#include "tests/support/audit.hpp"

using namespace test;

namespace {

// The limit is in blocks of 512 bytes.
Words with_file_limit(int blocks, const Words& command) {
  return Words{"sh", "-c", "ulimit -f " + std::to_string(blocks) + R"(; exec "$@")", "sh"} +
         command;
}

// A new ledger takes 4 MiB.
Words with_free_disk(int kibibytes, const Words& command) {
  return Words{"env", "LD_PRELOAD=" + library("full_disk"),
               "FREE_KIB=" + std::to_string(kibibytes)} +
         command;
}

}  // namespace

TEST_CASE("a temporary folder that is read-only or missing is never clean") {
  const std::string folder = GENERATE("/proc", "/no/such/folder");
  const Audited run = Workspace().audit(EITHER_WAY, on_fake("", scenario("exceptions")),
                                        {"allow-unaudited"}, {{"TMPDIR", folder}});
  CHECK(occurrences(run.out, "caught") == 3);
  CHECK_THAT(run.err, Contains(folder));
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 125);
}

TEST_CASE("a disk that is full from the start is never clean") {
  const Audited run = audit(EITHER_WAY, with_free_disk(GENERATE(0, 1000), scenario("exceptions")));
  CHECK(occurrences(run.out, "caught") == 3);
  CHECK_THAT(run.report["gaps"][0], Contains("No space left"));
  CHECK(run.status == 125);
}

TEST_CASE("every table can overflow, and each loss is named") {
  const Audited run =
      audit(EITHER_WAY, with_free_disk(4608, on_fake("", scenario("overflow_every_table"))),
            {"on-misuse=block"});
  CHECK(run.out == "unharmed\n");
  CHECK(run.report["lost_records"] == true);
  CHECK_THAT(run.report["gaps"].dump(),
             Contains("objects went unrecorded") && Contains("commands could not be followed") &&
                 Contains("stacks lost frames") && Contains("names went unrecorded") &&
                 Contains("bad calls went unrecorded") &&
                 Contains("could not grow: No space left"));
  for (const Kind kind : {Kind::leak, Kind::use_after_release, Kind::wrong_type, Kind::stalled})
    CHECK(run.lacks(kind));
}

TEST_CASE("a layer with no ledger says so once, lets the program run, and is never clean") {
  const Audited run =
      audit(EITHER_WAY, with_file_limit(64, scenario("exceptions")), {"allow-unaudited"});
  CHECK(run.out == "caught round 0\ncaught round 1\ncaught round 2\n");
  CHECK(occurrences(run.err, "cannot write the ledger") == 1);
  CHECK(run.verdict() == "incomplete");
  CHECK_THAT(run.report["gaps"][0], Contains("File too large"));
  CHECK(run.status == 125);
}

TEST_CASE("one child with no ledger keeps a run from being clean") {
  const Audited run =
      audit(Way::launcher,
            Words{"sh", "-c", R"("$@"; (ulimit -f 64; "$@"))", "sh"} + scenario("exceptions"));
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 125);
}

TEST_CASE("a ledger that cannot grow is a gap") {
  const Audited run =
      audit(EITHER_WAY, with_file_limit(9216, scenario("many_buffers") + Words{"fixed"}));
  CHECK(run.verdict() == "incomplete");
  CHECK_THAT(run.report["gaps"][0],
             Contains("objects went unrecorded: the ledger could not grow: File too large"));
  CHECK(run.status == 125);
}

TEST_CASE("ledgers that the program removes are a gap") {
  const Audited run = audit(
      Way::launcher,
      Words{"sh", "-c", R"("$@"; rm -r "$TMPDIR"/clleak-*)", "sh"} + scenario("three_buffers"),
      {"allow-unaudited"});
  CHECK(run.verdict() == "incomplete");
  CHECK(run.status == 125);
}
