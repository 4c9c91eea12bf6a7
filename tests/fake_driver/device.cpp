#include "device.hpp"

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include "own_heap.hpp"
#include "script.hpp"

namespace fake {
namespace {

struct Device {
  std::set<Ref> busy_queues;
  std::deque<std::function<void()>> due_callbacks;
  std::size_t credit = 0;  // hundredths of a command
  std::size_t finished = 0;
  bool has_crashed = false;
};

Device& device() {
  static Device& only = *new Device;
  return only;
}

bool is_done(const Ref& event) { return event->status <= CL_COMPLETE; }

// Null if none can run.
Ref take_next(Object& queue) {
  std::deque<Ref>& pending = queue.pending;
  auto next = pending.end();
  for (auto command = pending.begin(); command != pending.end(); ++command) {
    const bool in_turn = command == pending.begin() || !(*command)->follows_all;
    if (in_turn && std::ranges::all_of((*command)->waits, is_done)) next = command;
    if ((*command)->is_barrier || (next != pending.end() && script().order != "newest")) break;
  }
  if (next == pending.end()) return nullptr;
  Ref command = *next;
  pending.erase(next);
  return command;
}

bool run_one(const Ref& queue) {
  const Ref command = take_next(*queue);
  if (!command) return false;
  if (queue->pending.empty()) device().busy_queues.erase(queue);
  const bool aborted =
      std::ranges::any_of(command->waits, [](const Ref& wait) { return wait->status < 0; });
  const bool fails = script().fail_every != 0 && ++device().finished % script().fail_every == 0;
  lose(script().leak);
  lose_on_own_thread(script().thread_leak);
  if (command->outruns_buffer && script().outrun == "crash") {
    static_cast<void>(std::signal(SIGSEGV, SIG_DFL));  // a sanitizer may have its own
    static_cast<void>(std::raise(SIGSEGV));
  }
  if (command->outruns_buffer && script().outrun == "fail") device().has_crashed = true;
  command->waits.clear();
  if (script().keeps != "used") command->uses.clear();
  set_final_status(command, aborted || fails ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
  return true;
}

// Other queues run only if they must.
template <class Done>
void run_until(const Ref& queue, Done done) {
  while (!done()) {
    if (!run_one(queue) && !done() && !std::ranges::any_of(std::set(device().busy_queues), run_one))
      give_up("this wait would never end");
  }
}

}  // namespace

cl_int status_of_wait() { return device().has_crashed ? CL_OUT_OF_RESOURCES : CL_SUCCESS; }

void submit(const Ref& command) {
  const Ref queue = command->parent;
  queue->unflushed.push_back(command);
  if (script().lazy == 0) flush(queue);
}

bool flush(const Ref& queue) {
  const bool any = !queue->unflushed.empty();
  // One at a time, since a callback may enqueue more.
  while (!queue->unflushed.empty()) {
    queue->pending.push_back(queue->unflushed.front());
    queue->unflushed.pop_front();
    device().busy_queues.insert(queue);
    for (device().credit += script().pace; device().credit >= 100;) {
      device().credit -= 100;
      if (queue->pending.size() > script().lag) run_one(queue);
    }
  }
  return any;
}

void finish_queue(const Ref& queue) {
  run_until(queue, [&] { return !flush(queue) && queue->pending.empty(); });
}

void finish_flushed_queues() {
  std::ranges::for_each(std::set(device().busy_queues), finish_queue);
}

void run_all() {
  while (std::ranges::any_of(std::set(device().busy_queues), run_one)) {
  }
}

void finish_event(const Ref& event) {
  flush(event->parent);
  run_until(event->parent, [&] { return is_done(event); });
}

void set_final_status(const Ref& event, cl_int status) {
  event->status = status;
  for (auto& callback : std::exchange(event->callbacks, {})) call_back(std::move(callback));
}

void call_back(std::function<void()> callback) {
  if (script().callbacks == "never") return;
  auto& due = device().due_callbacks;
  due.push_back(std::move(callback));
  if (due.size() <= script().late) return;
  const std::function<void()> oldest = std::move(due.front());
  due.pop_front();
  oldest();
}

}  // namespace fake
