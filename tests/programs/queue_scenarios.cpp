// Commands in flight. A user event holds the device back, so no result depends on its speed.
#include <array>
#include <deque>

#include "session.hpp"

namespace {

class Gate {
 public:
  explicit Gate(const Session& session) : event(clCreateUserEvent(session.context, nullptr)) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { ok(clReleaseEvent(event)); }

  void open() const { ok(clSetUserEventStatus(event, CL_COMPLETE)); }

  cl_event event;
};

void enqueue_behind(const Gate& gate, const Session& session, int commands) {
  session.fill(gate.event);
  for (int i = 1; i < commands; ++i) session.fill();  // at: loop
  ok(clFlush(session.queue));
}

}  // namespace

// Each argument is the size of one burst, which is then drained.
SCENARIO(bursts) {
  const Session session;
  for (const std::string& size : arguments()) {
    const Gate gate(session);
    enqueue_behind(gate, session, std::stoi(size));
    gate.open();
    ok(clFinish(session.queue));
  }
}

SCENARIO(sliding_window) {
  constexpr std::size_t window = 12'000;
  const Session session;
  const Gate gate(session);
  session.fill(gate.event);
  std::deque<cl_event> events;
  const auto wait_for_oldest = [&] {
    ok(clWaitForEvents(1, &events.front()));
    ok(clReleaseEvent(events.front()));
    events.pop_front();
  };
  for (std::size_t i = 1; i <= 3 * window; ++i) {
    session.fill(nullptr, &events.emplace_back());
    if (i == window) gate.open();
    if (i >= window) wait_for_oldest();
  }
  while (!events.empty()) wait_for_oldest();
}

SCENARIO(exit_behind_gate) {
  const Session session;
  const Gate gate(session);
  enqueue_behind(gate, session, 5);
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
