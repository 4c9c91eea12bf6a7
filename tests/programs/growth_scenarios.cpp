// Objects and memory over the course of a run.
#include <deque>
#include <map>
#include <random>

#include "session.hpp"

namespace {

template <class Frame>
void run_frames(const Session& session, int frames, Frame frame) {
  for (int i = 0; i < frames; ++i) {
    frame(i);
    if (i % 50 == 49) ok(clFinish(session.queue));
  }
  ok(clFinish(session.queue));
}

}  // namespace

// Every event goes into a list, of at most "keep", and all are released at the end.
SCENARIO(hoard_events) {
  const Session session;
  std::deque<cl_event> events;
  const auto trim_to = [&](int most) {
    for (; std::ssize(events) > most; events.pop_front()) ok(clReleaseEvent(events.front()));
  };
  run_frames(session, number("frames", 5000), [&](int) {
    session.fill(nullptr, &events.emplace_back());  // at: hoard
    trim_to(number("keep", INT32_MAX));
  });
  if (has_argument("meet")) meet_test("ready");
  trim_to(number("leak", 0));
}

// One line makes "buffers" buffers, one in each frame. All but "leak" are released at the end.
SCENARIO(hoard_and_leak) {
  const Session session;
  std::vector<cl_mem> buffers;
  run_frames(session, number("buffers", 2500), [&](int) { buffers.push_back(session.buffer(64)); });
  for (; std::ssize(buffers) > number("leak", 1); buffers.pop_back())
    ok(clReleaseMemObject(buffers.back()));
}

// Few, but large.
SCENARIO(hoard_buffers) {
  const Session session;
  std::vector<cl_mem> results;
  run_frames(session, 4000, [&](int frame) {
    if (frame % 100 == 0) results.push_back(session.buffer(number("bytes", 4 << 20)));
    session.fill();
  });
  for (cl_mem buffer : results) ok(clReleaseMemObject(buffer));
}

// It gains a buffer in each of the first frames.
SCENARIO(pool) {
  const Session session;
  std::vector<cl_mem> pool;
  constexpr std::size_t size = 1500;
  run_frames(session, 8000, [&](int frame) {
    if (pool.size() < size) pool.push_back(session.buffer(4096));
    session.fill(pool[frame % size]);
  });
  for (cl_mem buffer : pool) ok(clReleaseMemObject(buffer));
}

// It is still gaining entries at the end, but ever more slowly.
SCENARIO(warming_cache) {
  const Session session;
  std::map<std::size_t, cl_mem> cache;
  std::mt19937 keys(1);
  run_frames(session, 8000, [&](int) {
    cl_mem& entry = cache[keys() % 2000];
    if (entry == nullptr) entry = session.buffer(4096);
    session.fill(entry);
  });
  for (const auto& [key, buffer] : cache) ok(clReleaseMemObject(buffer));
}

SCENARIO(allocate_each_frame) {
  const Session session;
  const int step = has_argument("varied") ? 64 : 0;
  run_frames(session, number("frames", 1000), [&](int frame) {
    cl_mem buffer = session.buffer(number("bytes", 64 << 10) + frame * step);
    session.fill(buffer);
    ok(clFinish(session.queue));
    ok(clReleaseMemObject(buffer));
  });
}

// The program's own heap grows, in the first frames or in all.
SCENARIO(heap_growth) {
  const Session session;
  std::deque<std::vector<char>> log;
  run_frames(session, 3000, [&](int frame) {
    if (frame < number("until", INT32_MAX)) log.emplace_back(32 << 10, 1);
    session.fill();
  });
}
