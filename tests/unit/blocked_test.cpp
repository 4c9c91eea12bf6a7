// The rules that depend on how long a thread has waited. The tests set the clock.
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/output/text_report.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

// A thread is in clFinish, behind three launches that nothing holds up.
struct SlowKernel : Recording {
  SlowKernel() {
    std::array<void*, 1> launch = {fake_address(1)};
    std::array<void*, 1> wait = {fake_address(2)};
    Queue& queue = *recorder->commands.queue(recorder->commands.open_queue(0, true));
    for (int i = 0; i < 3; ++i) {
      NewCommand command{.stack = recorder->stacks.intern("clEnqueueNDRangeKernel", launch),
                         .kernel_name = recorder->names.intern("search"),
                         .position = queue.position()};
      queue.add(command);
    }
    const Awaited all{{queue.index(), queue.position()}, Awaited::Scope::whole_queue};
    call = recorder->blocking_calls.enter(
        {.stack = recorder->stacks.intern("clFinish", wait), .awaited = {&all, 1}}, 1);
    recorder->ledger.header().contexts = 1;
  }

  [[nodiscard]] Report report_after(std::int64_t milliseconds) const {
    Snapshot snapshot = read();
    snapshot.alive_until =
        recorder->ledger.at<ledger::BlockingCallRecord>(call).since + milliseconds * 1'000'000;
    return analyse({&snapshot, 1}, {});
  }

  Index call = 0;
};

}  // namespace

TEST_CASE("a wait with no cause is a note from 10 s, with the commands that it waits for") {
  const SlowKernel test;
  CHECK(test.report_after(9'999).findings.empty());
  CHECK(test.report_after(-60'000).findings.empty());  // the clock was set back

  const Report report = test.report_after(10'000);
  REQUIRE(report.findings.size() == 1);
  CHECK(report.findings[0].kind == Kind::blocked);
  CHECK(report.findings[0].severity == Severity::note);
  CHECK_FALSE(report.findings[0].reason);
  CHECK_THAT(to_text(report, {}, {}),
             Contains("note: blocked: a thread has waited 10 s in clFinish\n") &&
                 Contains("work    the thread waits for clEnqueueNDRangeKernel of search") &&
                 Contains(", 3 times"));

  test.recorder->blocking_calls.leave(test.call);
  CHECK(test.report_after(10'000).findings.empty());
}
