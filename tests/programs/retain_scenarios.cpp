// Leaks of objects that were retained.
#include "session.hpp"

namespace {

// As gpyfft's handle class did, it retains an event that it was given to own.
class EventOwner {
 public:
  explicit EventOwner(cl_event event) : event_(event) {
    if (!fixed()) ok(clRetainEvent(event));  // at: adopt
  }
  EventOwner(const EventOwner&) = delete;
  EventOwner& operator=(const EventOwner&) = delete;
  ~EventOwner() { ok(clReleaseEvent(event_)); }  // at: owner

 private:
  cl_event event_;
};

void hold(cl_mem buffer) {
  ok(clRetainMemObject(buffer));  // at: hold
}

void drop(cl_mem buffer) {
  ok(clReleaseMemObject(buffer));  // at: drop
}

void process(cl_mem buffer) {
  hold(buffer);  // at: balanced
  drop(buffer);
}

void remember(cl_mem buffer) {
  hold(buffer);  // at: remember
}

}  // namespace

SCENARIO(owner_retains_too) {
  const Session session;
  for (int i = 0; i < 5; ++i) {
    cl_event done = nullptr;
    session.fill(nullptr, &done);
    const EventOwner owner(done);
  }
  ok(clFinish(session.queue));
}

// Every retain goes through one line, so only its callers tell the unpaired one.
SCENARIO(one_retain_in_many) {
  const Session session;
  cl_mem buffer = session.buffer(64);
  for (int i = 0; i < number("pairs", 10'000); ++i) {
    process(buffer);
    if (i == 7 && !has_argument("forget-creation")) remember(buffer);
  }
  if (!has_argument("forget-creation")) drop(buffer);
  if (has_argument("meet")) meet_test("ready");
}

SCENARIO(one_retain_in_one_function) {
  const Session session;
  cl_mem buffer = session.buffer(64);
  for (int i = 0; i < 10'000; ++i) {
    ok(clRetainMemObject(buffer));
    if (i == 5000) ok(clRetainMemObject(buffer));  // at: extra
    ok(clReleaseMemObject(buffer));
  }
  ok(clReleaseMemObject(buffer));
}

// Both calls reach the retain at the same depth, turn and turn about.
SCENARIO(retains_in_turn) {
  const Session session;
  cl_mem buffer = session.buffer(64);
  for (int i = 0; i < 900; ++i) {
    if (i % 3 == 0) hold(buffer);  // at: one in three
    if (i % 3 != 0) hold(buffer);  // at: two in three
    drop(buffer);
  }
}
