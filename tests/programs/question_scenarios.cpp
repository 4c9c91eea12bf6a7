// Loops that show what the layer asks the driver, and when. They are for the fake driver, unless
// they say otherwise.
#include "session.hpp"

#include <barrier>
#include <deque>
#include <iostream>
#include <thread>

namespace {

void fill_behind(cl_command_queue queue, cl_mem target, cl_event after, cl_event* done) {
  const cl_uint count = after != nullptr ? 1 : 0;
  const cl_event* list = after != nullptr ? &after : nullptr;
  ok(clEnqueueFillBuffer(queue, target, "", 1, 0, 4, count, list, done));  // at: fill behind
}

// Each pass may use a temporary buffer of "kib" KiB, and may wait for the last pass's event.
class Passes {
 public:
  Passes(const Session& session, cl_command_queue queue) : session_(session), queue_(queue) {}
  Passes(const Passes&) = delete;
  Passes& operator=(const Passes&) = delete;
  ~Passes() {
    if (last_ != nullptr) ok(clReleaseEvent(last_));
  }

  void run(int count) {
    for (int i = 1; i <= count; ++i) {
      cl_mem target = bytes_ != 0 ? session_.buffer(bytes_) : session_.scratch;
      cl_event before = last_;
      fill_behind(queue_, target, before, chained_ ? &last_ : nullptr);  // at: pass
      if (before != nullptr) ok(clReleaseEvent(before));
      if (bytes_ != 0) ok(clReleaseMemObject(target));
      if (i % flush_every_ == 0 || i == flush_once_) ok(clFlush(queue_));
    }
  }

  void wait() {
    static int value = 0;
    if (has_argument("read")) {
      ok(clEnqueueReadBuffer(queue_, session_.scratch, CL_TRUE, 0, sizeof value, &value, 0, nullptr,
                             nullptr));
    } else if (has_argument("write")) {
      ok(clEnqueueWriteBuffer(queue_, session_.scratch, CL_TRUE, 0, sizeof value, &value, 0,
                              nullptr, nullptr));
    } else {
      ok(chained_ ? clWaitForEvents(1, &last_) : clFinish(queue_));
    }
  }

 private:
  const Session& session_;
  cl_command_queue queue_;
  std::size_t bytes_ = static_cast<std::size_t>(number("kib", 0)) << 10U;
  bool chained_ = has_argument("chained");
  int flush_every_ = number("flush-every", INT32_MAX);
  int flush_once_ = number("flush-once", 0);
  cl_event last_ = nullptr;
};

void run_rounds(Passes& passes) {
  for (int round = number("rounds", 1); round > 0; --round) {
    passes.run(number("passes", 1000));
    if (!has_argument("no-wait")) passes.wait();
  }
}

}  // namespace

// Also for a real runtime.
SCENARIO(rounds) {
  const Session session;
  Passes passes(session, session.queue);
  run_rounds(passes);
  if (has_argument("meet")) meet_test("ready");
}

// Also for a real runtime. No thread waits until all have enqueued their first round, so the queue
// is as deep as it can ever be.
SCENARIO(threads_in_rounds) {
  const Session session;
  const int count = number("threads", 16);
  const Gate gate(session);
  const bool gated = has_argument("gated");
  std::barrier all_ahead(count, [&]() noexcept {
    if (gated) gate.open();
  });
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&] {
      cl_command_queue queue = has_argument("own-queues") ? session.new_queue() : session.queue;
      if (gated) gate.block(queue);
      Passes passes(session, queue);
      passes.run(number("first", 999));
      all_ahead.arrive_and_wait();
      if (!has_argument("no-wait")) passes.wait();
      run_rounds(passes);
      if (queue != session.queue) ok(clReleaseCommandQueue(queue));
    });
  }
  threads.clear();
  ok(clFinish(session.queue));
}

// The program waits for each command once it is "window" commands old.
SCENARIO(window_over_two_queues) {
  const Session session;
  cl_command_queue producer = session.new_queue();
  std::deque<cl_event> window;
  const auto wait_for_oldest = [&] {
    ok(clWaitForEvents(1, &window.front()));
    ok(clReleaseEvent(window.front()));
    window.pop_front();
  };
  const auto size = static_cast<std::size_t>(number("window", 100));
  for (std::size_t i = 0; i < 4 * size; ++i) {
    cl_event produced = nullptr;
    fill_behind(producer, session.scratch, nullptr, &produced);
    ok(clFlush(producer));
    session.fill(produced, &window.emplace_back());
    ok(clReleaseEvent(produced));
    if (window.size() == size) wait_for_oldest();
  }
  while (!window.empty()) wait_for_oldest();
  ok(clReleaseCommandQueue(producer));
}

// A few passes on each of many queues.
SCENARIO(spread_over_queues) {
  const Session session;
  const bool releases = has_argument("released");
  std::vector<cl_command_queue> queues;
  for (int i = number("queues", 100); i > 0; --i) {
    queues.push_back(session.new_queue());
    Passes(session, queues.back()).run(number("passes", 200));
    if (releases) ok(clReleaseCommandQueue(queues.back()));
  }
  if (releases) return;
  for (cl_command_queue queue : queues) {
    ok(clFinish(queue));
    ok(clReleaseCommandQueue(queue));
  }
}

// The program waits for many released queues only through one command on another.
SCENARIO(released_queues_joined) {
  const Session session;
  for (int i = 0; i < 1000; ++i) {
    cl_command_queue queue = session.new_queue();
    cl_event done = nullptr;
    fill_behind(queue, session.scratch, nullptr, &done);
    ok(clReleaseCommandQueue(queue));
    session.fill(done);
    ok(clReleaseEvent(done));
  }
  ok(clFinish(session.queue));
}

// A buffer is bound once, launched on several times, and released. With "stale", one more launch
// follows.
SCENARIO(repeated_launches) {
  const Session session;
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  const auto launch = [&] {
    const size_t one = 1;
    cl_command_queue on = session.queue;
    return clEnqueueNDRangeKernel(on, kernel, 1, {}, &one, {}, 0, {}, {});
  };
  cl_mem buffer = session.buffer(1000);
  for (cl_uint index = 0; index < 3; ++index)
    ok(clSetKernelArg(kernel, index, sizeof(cl_mem), index == 2 ? &buffer : &session.scratch));
  ok(launch());
  ok(clFinish(session.queue));
  for (int i = 0; i < 3; ++i) ok(launch());
  ok(clReleaseMemObject(buffer));
  if (has_argument("stale")) expect(launch() != CL_SUCCESS, "a refusal");  // at: repeat
  if (has_argument("meet")) meet_test("ready");
  ok(clFinish(session.queue));
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

// For a driver that is odd about events. It is so far ahead that the layer asks for its own.
SCENARIO(odd_events) {
  const Session session;
  for (int i = 0; i < 3000; ++i) session.fill();
  cl_int status = CL_INVALID_VALUE;
  void* mapped = clEnqueueMapBuffer(session.queue, session.scratch, CL_FALSE, CL_MAP_READ, 0, 4, 0,
                                    nullptr, nullptr, &status);
  ok(status);
  ok(clEnqueueUnmapMemObject(session.queue, session.scratch, mapped, 0, nullptr, nullptr));

  auto* const old_value = reinterpret_cast<cl_event>(&status);
  cl_event done = old_value;
  std::cout << clEnqueueMarkerWithWaitList(session.queue, 0, nullptr, &done)
            << (done == old_value ? " untouched" : "") << (done == nullptr ? " null" : "") << '\n';
  ok(clFinish(session.queue));
}
