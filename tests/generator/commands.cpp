#include "commands.hpp"

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "ok.hpp"

namespace generator {
namespace {

bool is_own_and_live(const Queue& queue) { return queue.handle != nullptr && !queue.is_shared; }

bool is_closed_gate(const Command& command) {
  return command.queue == nullptr && !command.is_waited;
}

void open_gate(Command& gate) {
  ok(clSetUserEventStatus(gate.event, CL_COMPLETE));
  gate.is_waited = true;
}

void note_flush(Queue& queue) {
  for (Command* command : queue.unwaited) command->is_flushed = true;
}

void note_wait(Command& last) {
  for (std::vector<Command*> ended = {&last}; !ended.empty();) {
    Command* command = ended.back();
    ended.pop_back();
    if (std::exchange(command->is_waited, true)) continue;
    std::erase(command->queue->unwaited, command);
    ended.insert(ended.end(), command->after.begin(), command->after.end());
  }
}

cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

}  // namespace

Commands::Commands(Device& device, Dice& dice) : device_(device), dice_(dice) {
  ok(clRetainCommandQueue(device.shared_queue));
  adopt(device.shared_queue, true).is_shared = true;
}

Queue& Commands::new_queue() {
  const bool in_order = !dice_.one_in(3) || !device_.has_out_of_order;
  const cl_command_queue_properties properties =
      in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  return adopt(clCreateCommandQueue(device_.context, device_.id, properties, nullptr), in_order);
}

Queue& Commands::adopt(cl_command_queue handle, bool in_order) {
  return queues_.emplace_back(Queue{made(handle), in_order});
}

// Another thread's wait on the shared queue would count as a wait for this one's commands too.
Queue& Commands::any_queue() { return may_wait && dice_.one_in(5) ? queues_.front() : own_queue(); }

Queue& Commands::own_queue(const Queue* other_than) {
  Queue* chosen = dice_.pick(
      queues_, [&](const Queue& queue) { return is_own_and_live(queue) && &queue != other_than; });
  return chosen != nullptr ? *chosen : new_queue();
}

void Commands::add_or_release_a_queue() {
  const std::size_t own = std::ranges::count_if(queues_, is_own_and_live);
  if (own < most_queues && !dice_.one_in(3)) return static_cast<void>(new_queue());
  Queue& queue = own_queue();
  if (!queue.unwaited.empty()) queue.last_marker = &follow_all(queue);
  release(queue);
}

void Commands::release(Queue& queue) {
  ok(queue.leaks ? clFlush(queue.handle) : clReleaseCommandQueue(queue.handle));
  note_flush(queue);
  queue.handle = nullptr;
}

Command& Commands::add(Queue& queue) {
  Command& command = commands_.emplace_back();
  command.queue = &queue;
  if (queue.fence != nullptr) command.after.push_back(queue.fence);
  if (queue.in_order) queue.fence = &command;
  queue.unwaited.push_back(&command);
  return command;
}

// The command itself, or a later one that implies it.
Command& Commands::with_event(Command& command) {
  if (command.event != nullptr) return command;
  Queue& queue = *command.queue;
  return queue.handle != nullptr ? follow_all(queue) : *queue.last_marker;
}

Command* Commands::any_with_event() {
  return dice_.pick(commands_, [](const Command& command) {
    return command.event != nullptr && command.queue != nullptr;
  });
}

Command& Commands::enqueue(Queue& queue, Request request, const Enqueue& call) {
  std::vector<cl_event> list;
  std::vector<Command*> after;
  const auto follow = [&](Command* earlier) {
    if (earlier == nullptr || std::ranges::count(after, earlier) != 0) return;
    list.push_back(earlier->event);
    after.push_back(earlier);
  };
  for (Resource* resource : request.uses) {
    if (!resource->is_idle() && !(queue.in_order && resource->last_user->queue == &queue))
      follow(&with_event(*resource->last_user));
  }
  if (dice_.one_in(6)) follow(any_with_event());
  if (may_gate && request.gate == nullptr && dice_.one_in(12)) request.gate = &new_gate();
  follow(request.gate);

  const std::vector<Command*> earlier = queue.unwaited;
  Command& command = add(queue);
  command.after.insert(command.after.end(), after.begin(), after.end());
  // A blocking call on PoCL finishes the whole queue.
  if (request.may_follow_all || request.blocks) command.behind = earlier;
  // Any thread may wait on the shared queue at any time, and must not depend on this one for that.
  if (request.blocks || queue.is_shared) clear_the_way(command);
  const bool has_event = dice_.one_in(2) || request.wants_event;
  ok(call(queue.handle, {static_cast<cl_uint>(list.size()), list.empty() ? nullptr : list.data(),
                         has_event ? &command.event : nullptr}));
  for (Resource* resource : request.uses) resource->last_user = &command;
  if (request.blocks) {
    note_flush(queue);
    note_wait(command);
  }
  return command;
}

Command& Commands::follow_all(Queue& queue, bool is_barrier) {
  const std::vector<Command*> earlier = queue.unwaited;
  Command& command = add(queue);
  command.after = earlier;
  if (is_barrier) queue.fence = &command;
  const auto call = is_barrier ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList;
  ok(call(queue.handle, 0, nullptr, &command.event));
  return command;
}

Command& Commands::new_gate() {
  Command& gate = commands_.emplace_back();
  gate.event = made(clCreateUserEvent(device_.context, nullptr));
  return gate;
}

void Commands::open_a_gate() {
  if (Command* gate = dice_.pick(commands_, is_closed_gate)) open_gate(*gate);
}

void Commands::open_all_gates() {
  for (Command& command : commands_) {
    if (is_closed_gate(command)) open_gate(command);
  }
}

void Commands::flush(Queue& queue) {
  ok(clFlush(queue.handle));
  note_flush(queue);
}

void Commands::clear_the_way(Command& command) {
  std::set<Command*> seen;
  for (std::vector<Command*> needed = {&command}; !needed.empty();) {
    Command& next = *needed.back();
    needed.pop_back();
    if (next.is_waited || !seen.insert(&next).second) continue;
    if (next.queue == nullptr) {
      open_gate(next);
    } else if (!next.is_flushed && next.queue != command.queue) {
      flush(*next.queue);
    }
    needed.insert(needed.end(), next.after.begin(), next.after.end());
    needed.insert(needed.end(), next.behind.begin(), next.behind.end());
  }
}

void Commands::wait(Command& command) {
  expect(may_wait, "to be free to wait");
  Queue& queue = *command.queue;
  if (queue.handle == nullptr || !dice_.one_in(3)) return wait_for_event(with_event(command));
  const std::vector<Command*> all = queue.unwaited;
  for (Command* each : all) clear_the_way(*each);
  ok(clFinish(queue.handle));
  for (Command* each : all) note_wait(*each);
}

void Commands::wait_for_event(Command& command) {
  clear_the_way(command);
  const bool can_flush = command.queue->handle != nullptr;
  const std::size_t way = dice_.below(4);
  // Rusticl 22.3 completes no command by itself until all that were flushed with it have run, and a
  // later one may be behind a user event.
  if (way >= 2 || !device_.is_real || device_.is_lazy) {
    ok(clWaitForEvents(1, &command.event));
    note_flush(*command.queue);
  } else if (way == 1) {
    if (can_flush) flush(*command.queue);
    while (status_of(command.event) > CL_COMPLETE) std::this_thread::yield();
  } else {
    const auto tell = [](cl_event, cl_int, void* waiting) {
      static_cast<Command*>(waiting)->was_called_back = true;
    };
    ok(clSetEventCallback(command.event, CL_COMPLETE, tell, &command));
    if (can_flush) flush(*command.queue);
    while (!command.was_called_back) std::this_thread::yield();
  }
  note_wait(command);
}

void Commands::wait_until_idle(Resource& resource) {
  if (!resource.is_idle()) wait(*resource.last_user);
}

void Commands::wait_for_any() {
  Command* chosen = dice_.pick(commands_, [](const Command& command) {
    return command.queue != nullptr && !command.is_waited;
  });
  if (chosen != nullptr) wait(*chosen);
}

// The program learns nothing from this that it relies on, so its course does not depend on timing.
void Commands::glance_at_an_event() {
  const Command* command = any_with_event();
  if (command == nullptr) return;
  const auto ignore = [](cl_event, cl_int, void*) {};
  if (dice_.one_in(2)) return ok(clSetEventCallback(command->event, CL_COMPLETE, ignore, nullptr));
  expect(status_of(command->event) >= CL_COMPLETE, "a command that has not failed");
}

void Commands::release_an_event() {
  Command* chosen = dice_.pick(commands_, [](const Command& command) {
    const bool is_needed =
        !command.is_waited && (command.queue == nullptr || command.queue->last_marker == &command);
    return command.event != nullptr && !is_needed;
  });
  if (chosen == nullptr) return;
  if (dice_.one_in(4)) {
    ok(clRetainEvent(chosen->event));
    return ok(clReleaseEvent(chosen->event));
  }
  ok(clReleaseEvent(std::exchange(chosen->event, nullptr)));
}

void Commands::finish() {
  // The newest first, so that most commands are reached only through the wait lists.
  for (std::size_t index = commands_.size(); index-- > 0;) {
    Command& command = commands_[index];
    if (command.queue != nullptr && !command.is_waited) wait(command);
  }
  open_all_gates();
  for (Command& command : commands_) {
    if (command.event != nullptr) ok(clReleaseEvent(command.event));
  }
  for (Queue& queue : queues_) {
    if (queue.handle != nullptr) release(queue);
  }
}

}  // namespace generator
