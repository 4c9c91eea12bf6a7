// Programs that stop in a wait, here or on a driver that starts nothing before a flush.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <future>
#include <latch>
#include <thread>
#include <utility>

#include "session.hpp"

namespace {

// Enqueues a command that waits for `event`, which it releases. Returns the command's own event.
cl_event pass_on(cl_command_queue queue, cl_event event) {
  cl_event done = nullptr;
  ok(clEnqueueMarkerWithWaitList(queue, 1, &event, &done));  // at: link
  ok(clReleaseEvent(event));
  return done;
}

// Waits with the call that the argument names.
void wait_as_told(const Session& session, cl_command_queue queue, cl_event last) {
  cl_mem from = session.scratch;
  int word = 0;
  if (has_argument("events")) {
    ok(clWaitForEvents(1, &last));  // at: events
  } else if (has_argument("read")) {
    ok(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, 4, &word, 1, &last, {}));  // at: read
  } else {
    ok(clFinish(queue));  // at: finish
  }
}

void flush_as_told(const Session& session, cl_event earlier) {
  cl_command_queue queue = session.queue;
  int word = 0;
  if (has_argument("by-flush")) ok(clFlush(queue));
  if (has_argument("by-finish")) ok(clFinish(queue));
  if (has_argument("by-wait")) ok(clWaitForEvents(1, &earlier));
  if (has_argument("by-write"))
    ok(clEnqueueWriteBuffer(queue, session.scratch, CL_TRUE, 0, 4, &word, 0, {}, {}));
  if (has_argument("by-release")) {
    ok(clRetainCommandQueue(queue));
    ok(clReleaseCommandQueue(queue));
  }
}

void reap(pid_t child) {
  int status = 0;
  expect(::waitpid(child, &status, 0) == child && status == 0, "the child to succeed");
}

}  // namespace

// The main thread waits behind two user events, through a chain of `queues`. Another thread prints
// the pid, and sets one event for each line that it gets.
SCENARIO(hang_behind_gates) {
  const Session session;
  cl_event first = clCreateUserEvent(session.context, nullptr);   // at: first gate
  cl_event second = clCreateUserEvent(session.context, nullptr);  // at: second gate
  cl_event last = nullptr;
  session.fill(first);
  session.fill(second, &last);
  std::vector queues = {session.queue};
  while (std::ssize(queues) < number("queues", 1)) {
    ok(clFlush(queues.back()));
    last = pass_on(queues.emplace_back(session.new_queue()), last);
  }
  std::thread opener([&] {
    for (cl_event gate : {first, second}) {
      meet_test(std::to_string(::getpid()));
      ok(clSetUserEventStatus(gate, CL_COMPLETE));
    }
  });
  if (has_argument("user-event")) ok(clWaitForEvents(1, &first));  // at: user-event
  wait_as_told(session, queues.back(), last);
  opener.join();
  for (cl_event event : {first, second, last}) ok(clReleaseEvent(event));
  for (; queues.size() > 1; queues.pop_back()) ok(clReleaseCommandQueue(queues.back()));
}

// For the fake driver, which ends the process in a wait that would never return.
SCENARIO(hang_behind_released_gate) {
  const Session session;
  Gate(session).block(session.queue);
  ok(clFinish(session.queue));
}

// One command waits behind each of `gates`, and three on a second queue and two on a third follow
// the last. A fourth queue has nothing to do with them.
SCENARIO(stall_across_queues) {
  const Session session;
  const std::array queues = {session.new_queue(), session.new_queue(), session.new_queue()};
  const auto mark = [](cl_command_queue queue) {
    ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
  };
  std::vector<cl_event> gates(number("gates", 1));
  cl_event last = nullptr;
  for (cl_event& gate : gates) {
    gate = clCreateUserEvent(session.context, nullptr);  // at: forgotten
    session.fill(gate, &gate == &gates.back() ? &last : nullptr);
  }
  if (has_argument("release-first")) ok(clReleaseEvent(std::exchange(gates.back(), nullptr)));
  mark(queues[0]);  // it comes before the wait list, so it is not held up
  last = pass_on(queues[0], last);
  mark(queues[0]);
  mark(queues[0]);
  ok(clReleaseEvent(pass_on(queues[1], last)));
  mark(queues[1]);
  mark(queues[2]);
  for (cl_event gate : gates) {
    if (fixed()) ok(clSetUserEventStatus(gate, CL_COMPLETE));
    if (gate != nullptr) ok(clReleaseEvent(gate));
  }
  if (fixed()) ok(clFinish(session.queue));
  for (cl_command_queue queue : queues) {
    if (fixed()) ok(clFinish(queue));
    ok(clReleaseCommandQueue(queue));
  }
}

// A second queue waits for a command of the first. The arguments say how it waits, and what else
// happens to the first queue.
SCENARIO(depend_on_other_queue) {
  const Session session;
  cl_command_queue other = session.new_queue();
  cl_event earlier = nullptr;
  cl_event needed = nullptr;
  cl_event last = nullptr;
  session.fill(nullptr, &earlier);
  if (has_argument("flush-too-soon")) ok(clFlush(session.queue));
  ok(clEnqueueMarkerWithWaitList(session.queue, 0, nullptr, &needed));  // at: needed
  if (has_argument("legacy")) {
    ok(clEnqueueWaitForEvents(other, 1, &needed));  // at: legacy
  } else if (!has_argument("read")) {
    ok(clEnqueueBarrierWithWaitList(other, 1, &needed, nullptr));  // at: barrier
  }
  if (has_argument("events")) ok(clEnqueueMarkerWithWaitList(other, 0, nullptr, &last));
  flush_as_told(session, earlier);
  if (has_argument("in-same-wait")) ok(clWaitForEvents(2, std::array{last, earlier}.data()));
  if (has_argument("flush-first-then-wait")) {
    ok(clFlush(other));
    ok(clFinish(session.queue));
  }
  wait_as_told(session, other, last != nullptr ? last : needed);
  if (has_argument("by-thread")) std::thread([&] { ok(clFlush(session.queue)); }).join();
  ok(clFinish(session.queue));
  for (cl_event event : {earlier, needed, last}) {
    if (event != nullptr) ok(clReleaseEvent(event));
  }
  ok(clReleaseCommandQueue(other));
}

// A worker waits for a command of the main thread's queue, which that thread flushes after the
// join. It may also flush `meanwhile`, before the worker ends. A `successor` gets the worker's
// thread id.
SCENARIO(depend_in_worker) {
  const Session session;
  cl_command_queue other = session.new_queue();
  std::promise<void> has_waited;
  std::promise<void> may_end;
  std::thread worker([&] {
    cl_event needed = nullptr;
    session.fill(nullptr, &needed);
    ok(clReleaseEvent(pass_on(other, needed)));
    ok(clFinish(other));
    has_waited.set_value();
    may_end.get_future().wait();
  });
  has_waited.get_future().wait();
  if (has_argument("meanwhile")) ok(clFlush(session.queue));
  may_end.set_value();
  worker.join();
  if (has_argument("successor")) std::thread([&] { ok(clFlush(session.queue)); }).join();
  ok(clReleaseCommandQueue(other));
}

// Threads wait behind a user event each, and depend on one more queue. The main thread flushes that
// and sets the events while they do.
SCENARIO(unblock_many_threads) {
  const Session session;
  const std::array queues = {session.new_queue(), session.new_queue(), session.new_queue()};
  for (int round = 0; round < 50; ++round) {
    const std::array<Gate, 3> gates = {Gate(session), Gate(session), Gate(session)};
    std::latch enqueued(gates.size());
    std::latch flushed(1);
    std::vector<std::jthread> waiters;
    for (std::size_t i = 0; i < gates.size(); ++i) {
      waiters.emplace_back([&, own = queues.at(i), &gate = gates.at(i)] {
        cl_event needed = nullptr;
        session.fill(gate.event, &needed);
        ok(clReleaseEvent(pass_on(own, needed)));
        enqueued.count_down();
        ok(clFinish(own));
        flushed.wait();
      });
    }
    enqueued.wait();
    ok(clFlush(session.queue));
    flushed.count_down();
    for (const Gate& gate : gates) gate.open();
  }
  for (cl_command_queue queue : queues) ok(clReleaseCommandQueue(queue));
}

// The child of a process that has started OpenCL uses it too. For the fake driver, which survives.
SCENARIO(fork_a_worker) {
  const Session session;
  const bool enqueues = has_argument("enqueue");
  const bool meets = has_argument("meet");
  for (int worker = 0; worker < number("workers", 1); ++worker) {
    const pid_t child = ::fork();
    if (child != 0) {
      reap(child);
      continue;
    }
    if (enqueues) session.fill();
    ok(clReleaseMemObject(session.buffer(16)));
    if (meets) meet_test("used");
    ok(clFinish(session.queue));
    std::exit(0);
  }
}

SCENARIO(fork_before_opencl) {
  const pid_t child = ::fork();
  const Session session;
  if (child != 0) reap(child);
}

// The child never returns from its wait. For the fake driver, which runs the callback inside that.
SCENARIO(hang_in_forked_child) {
  const Session session;
  const pid_t child = ::fork();
  if (child != 0) return reap(child);
  cl_event done = nullptr;
  session.fill(nullptr, &done);
  const auto end_process = [](cl_event, cl_int, void*) { ::_exit(0); };
  ok(clSetEventCallback(done, CL_COMPLETE, end_process, nullptr));
  ok(clFinish(session.queue));  // at: child's wait
}
