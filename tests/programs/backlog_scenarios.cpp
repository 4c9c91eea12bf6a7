// Many commands, with and without a bound.
#include <atomic>
#include <deque>
#include <thread>
#include <utility>

#include "session.hpp"

namespace {

void fill_on(cl_command_queue queue, const Session& session, cl_event* done = nullptr) {
  ok(clEnqueueFillBuffer(queue, session.scratch, "", 1, 0, 4, 0, nullptr, done));  // at: fill on
}

void wait_and_release(cl_event event) {
  ok(clWaitForEvents(1, &event));
  ok(clReleaseEvent(event));
}

struct Chain {
  static void CL_CALLBACK advance(cl_event /*previous*/, cl_int /*status*/, void* data) {
    auto& chain = *static_cast<Chain*>(data);
    if (chain.due++ > 0) return;  // a callback on a finished event runs at once
    do {
      if (--chain.left < 0) return;
      cl_event done = nullptr;
      fill_on(chain.queue, *chain.session, &done);
      ok(clSetEventCallback(done, CL_COMPLETE, advance, data));
      ok(clReleaseEvent(done));
    } while (--chain.due > 0);
  }

  const Session* session = nullptr;
  cl_command_queue queue = nullptr;
  std::atomic<int> left = 12'000;
  std::atomic<int> due = 0;
};

}  // namespace

// Each number is the size of one burst, which is then drained.
SCENARIO(bursts) {
  Session session;
  for (const std::string& size : arguments()) {
    if (std::isdigit(size.front()) == 0) continue;
    if (has_argument("new-queues"))
      ok(clReleaseCommandQueue(std::exchange(session.queue, session.new_queue())));
    const Gate gate(session);
    gate.block(session.queue);
    for (int i = std::stoi(size); i > 1; --i) session.fill();  // at: loop
    if (!has_argument("no-flush")) ok(clFlush(session.queue));
    if (has_argument("meet")) meet_test("at the peak");
    gate.open();
    ok(clFinish(session.queue));
  }
}

SCENARIO(sliding_window) {
  constexpr std::size_t window = 12'000;
  const Session session;
  const Gate gate(session);
  gate.block(session.queue);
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

// For the fake driver, whose script sets the pace.
SCENARIO(flush_loop) {
  const Session session;
  const int wait_every = number("wait-every", INT32_MAX);
  const int last_wait = number("stop-waiting", INT32_MAX);
  const bool flushes = !has_argument("no-flush");
  for (int i = 1, count = number("commands", 30'000); i <= count; ++i) {
    session.fill();  // at: flush loop
    if (flushes) ok(clFlush(session.queue));
    if (i % wait_every != 0 || i > last_wait) continue;
    int value = 0;
    cl_event marker = nullptr;
    if (has_argument("read")) {
      ok(clEnqueueReadBuffer(session.queue, session.scratch, CL_TRUE, 0, sizeof value, &value, 0,
                             nullptr, nullptr));
    } else if (has_argument("marker")) {
      ok(clEnqueueMarkerWithWaitList(session.queue, 0, nullptr, &marker));
      wait_and_release(marker);
    } else {
      ok(clFinish(session.queue));
    }
  }
  ok(clFinish(session.queue));
}

// For a CPU runtime. It watches the buffer's memory, so clleak sees no wait, yet it never runs
// ahead.
SCENARIO(device_keeps_up) {
  alignas(4096) static std::atomic<int> progress;
  const Session session;
  cl_mem shared =
      clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, sizeof progress, &progress, nullptr);
  for (int i = 1; i <= 15'000; ++i) {
    ok(clEnqueueFillBuffer(session.queue, shared, &i, sizeof i, 0, sizeof i, 0, nullptr, nullptr));
    ok(clFlush(session.queue));
    while (i % 500 == 0 && progress != i) std::this_thread::yield();
  }
  ok(clFinish(session.queue));
  ok(clReleaseMemObject(shared));
}

SCENARIO(callback_chains) {
  const Session session;
  std::deque<Chain> chains(3);
  for (Chain& chain : chains) {
    chain.session = &session;
    chain.queue = session.new_queue();
    Chain::advance(nullptr, CL_COMPLETE, &chain);
  }
  for (Chain& chain : chains) {
    while (chain.left >= 0) ok(clFinish(chain.queue));
    ok(clReleaseCommandQueue(chain.queue));
  }
}

// No one queue is deep.
SCENARIO(many_queues) {
  const Session session;
  const Gate gate(session);
  std::vector<cl_command_queue> queues;
  std::vector<cl_event> last_commands;
  for (int i = 0; i < number("queues", 40); ++i) {
    cl_command_queue queue = session.new_queue();
    gate.block(queue);
    for (int command = 2; command < 400; ++command) fill_on(queue, session);
    fill_on(queue, session, &last_commands.emplace_back());
    if (has_argument("released")) {
      ok(clReleaseCommandQueue(queue));
    } else {
      queues.push_back(queue);
    }
  }
  gate.open();
  for (cl_event last : last_commands) wait_and_release(last);
  for (cl_command_queue queue : queues) ok(clReleaseCommandQueue(queue));
}

SCENARIO(markers_and_barriers) {
  const Session session;
  const Gate gate(session);
  gate.block(session.queue);
  for (int i = 0; i < 4000; ++i) {
    for (int twice = 0; twice < 2; ++twice) {
      ok(clEnqueueMarkerWithWaitList(session.queue, 0, nullptr, nullptr));  // at: marker
    }
    ok(clEnqueueBarrierWithWaitList(session.queue, 0, nullptr, nullptr));
  }
  gate.open();
  ok(clFinish(session.queue));
}

// For the fake driver. Each batch is aborted, and nothing ever waits.
SCENARIO(aborted_batches) {
  const Session session;
  for (int batch = 0; batch < 8; ++batch) {
    const Gate gate(session);
    for (int i = 0; i < 2000; ++i) session.fill(gate.event);
    ok(clSetUserEventStatus(gate.event, -1));
  }
}

// The layer keeps a reference to an event of a deep queue, which must not show.
SCENARIO(reference_counts_in_a_backlog) {
  const Session session;
  for (int i = 0; i < 6000; ++i) {
    cl_event done = nullptr;
    session.fill(nullptr, &done);
    cl_uint count = 0;
    ok(clGetEventInfo(done, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, nullptr));
    expect(count == 1, "one reference");
    ok(clReleaseEvent(done));
  }
  ok(clFinish(session.queue));
}

// For a runtime that starts nothing until it is flushed.
SCENARIO(never_flushed) {
  const Session session;
  for (int i = 1; i <= 12'000; ++i) {
    session.fill();  // at: unflushed
    if (fixed() && i % 1000 == 0) ok(clFinish(session.queue));
  }
  ok(clFinish(session.queue));
}
