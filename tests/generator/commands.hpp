// One thread's queues and commands, with what OpenCL promises about their order. The model is
// cautious: a command counts as waited for only if every driver must have finished it.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <vector>

#include "device.hpp"
#include "dice.hpp"

namespace generator {

struct Queue;

// With no queue it is a gate: a user event, which counts as waited for once it has been set.
struct Command {
  Queue* queue = nullptr;
  cl_event event = nullptr;      // while the program has it
  std::vector<Command*> after;   // these end before it does
  std::vector<Command*> behind;  // these may also hold it up, on some drivers
  bool is_flushed = false;
  bool is_waited = false;
  std::atomic<bool> was_called_back = false;
};

struct Queue {
  cl_command_queue handle = nullptr;  // null once it has been released
  bool in_order = true;
  bool is_shared = false;
  bool leaks = false;
  std::vector<Command*> unwaited{};
  Command* fence = nullptr;        // the last command that all later ones follow
  Command* last_marker = nullptr;  // its event stands in for a released queue
};

// Memory of any sort. Each command that uses it follows the one before, so that none of them race.
struct Resource {
  Command* last_user = nullptr;

  [[nodiscard]] bool is_idle() const { return last_user == nullptr || last_user->is_waited; }
};

// The last three arguments of an enqueue.
struct Events {
  cl_uint count;
  const cl_event* list;
  cl_event* out;
};

struct Request {
  std::vector<Resource*> uses{};
  // For a command that OpenCL lets overtake the earlier ones on its queue, but some driver does
  // not.
  bool may_follow_all = false;
  bool blocks = false;
  bool wants_event = false;
  Command* gate = nullptr;
};

class Commands {
 public:
  using Enqueue = std::function<cl_int(cl_command_queue, Events)>;

  Commands(Device& device, Dice& dice);

  // Without this, no call may tell the program that a command has ended.
  bool may_wait = true;
  bool may_gate = true;
  std::size_t most_queues = 2;  // of its own, at once

  Queue& adopt(cl_command_queue handle, bool in_order);
  Queue& any_queue();
  // One that no other thread flushes or waits for.
  Queue& own_queue(const Queue* other_than = nullptr);
  void add_or_release_a_queue();

  // It makes the wait list, and whatever flushes a blocking call needs.
  Command& enqueue(Queue& queue, Request request, const Enqueue& call);
  // A marker or barrier for all that is in the queue, with an event.
  Command& follow_all(Queue& queue, bool is_barrier = false);

  Command& new_gate();
  void open_a_gate();
  void open_all_gates();

  static void flush(Queue& queue);
  // Sets the user events and flushes the other queues that a wait for the command would need.
  static void clear_the_way(Command& command);
  // In any of the ways that OpenCL has.
  void wait(Command& command);
  void wait_until_idle(Resource& resource);
  void wait_for_any();

  void glance_at_an_event();
  void release_an_event();
  // Waits for everything, and then releases it.
  void finish();

 private:
  Queue& new_queue();
  Command& add(Queue& queue);
  Command& with_event(Command& command);
  Command* any_with_event();
  void wait_for_event(Command& command);
  static void release(Queue& queue);

  Device& device_;
  Dice& dice_;
  std::deque<Queue> queues_;
  std::deque<Command> commands_;
};

}  // namespace generator
