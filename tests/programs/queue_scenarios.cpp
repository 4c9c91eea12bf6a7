// Commands that are still in flight when the process ends, or seem to be.
#include <array>

#include "session.hpp"

namespace {

void enqueue_behind(const Gate& gate, const Session& session, int commands) {
  session.fill(gate.event);
  for (int i = 1; i < commands; ++i) session.fill();  // at: loop
  ok(clFlush(session.queue));
}

}  // namespace

SCENARIO(exit_behind_gate) {
  const Session session;
  session.fill();
  ok(clFinish(session.queue));
  const Gate gate(session);
  enqueue_behind(gate, session, number("commands", 5));
  if (has_argument("set")) gate.open();
  if (has_argument("set")) ok(clFinish(session.queue));
}

SCENARIO(running_behind_gate) {
  const Session session;
  cl_event gate = clCreateUserEvent(session.context, nullptr);  // at: lost gate
  cl_event unused = clCreateUserEvent(session.context, nullptr);
  session.fill(gate);
  session.fill();
  ok(clReleaseEvent(unused));
  if (has_argument("released")) ok(clReleaseEvent(gate));
  meet_test("ready");
}

// For the fake driver, on which nothing finishes by itself.
SCENARIO(exit_without_waiting) {
  const Session session;
  for (int i = 0; i < 5; ++i) session.fill();  // at: unwaited
}

SCENARIO(killed_with_backlog) {
  const Session session;
  const Gate gate(session);
  enqueue_behind(gate, session, 12'000);
  meet_test("ready");
}

// PoCL 3.1 never calls back for the commands that this aborts, and crashes unless their events
// are held.
SCENARIO(aborted_by_user_event) {
  const Session session;
  const Gate gate(session);
  std::array<cl_event, 3> events{};
  for (cl_event& event : events)
    session.fill(&event == events.data() ? gate.event : nullptr, &event);
  ok(clSetUserEventStatus(gate.event, -1));
  for (cl_event event : events) ok(clReleaseEvent(event));
}

SCENARIO(ends_with_an_unmap) {
  const Session session;
  session.fill();
  void* mapped = clEnqueueMapBuffer(session.queue, session.scratch, CL_TRUE, CL_MAP_READ, 0, 4, 0,
                                    nullptr, nullptr, nullptr);
  ok(clEnqueueUnmapMemObject(session.queue, session.scratch, mapped, 0, nullptr, nullptr));
}

// Waiting for a later command proves nothing about an earlier one here.
SCENARIO(out_of_order_overtaken) {
  const Session session(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Gate gate(session);
  session.fill(gate.event);  // at: overtaken
  cl_event later = nullptr;
  session.fill(nullptr, &later);
  ok(clWaitForEvents(1, &later));
  ok(clReleaseEvent(later));
}

// For the fake driver. It waits now and then, but not for its last 45 commands.
SCENARIO(last_run_unwaited) {
  const Session session;
  for (int i = 1; i <= 1045; ++i) {
    cl_event done = nullptr;
    session.fill(nullptr, has_argument("events") ? &done : nullptr);  // at: run
    if (done != nullptr) {
      cl_uint count = 0;
      ok(clGetEventInfo(done, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, nullptr));
      expect(count == 1, "one reference");
      ok(clReleaseEvent(done));
    }
    if (i % 250 == 0) ok(clFinish(session.queue));
  }
  if (!has_argument("gate")) return;
  const Gate gate(session);
  session.fill(gate.event);
}
