// What an enqueue means for the recorder.
#pragma once

#include <span>
#include <vector>

#include "layer/calls/driver.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// What the return from an enqueue says about its command.
enum class Blocking {
  no,
  until_finished,
  as_a_write,  // Intel's CPU runtime returns from a small blocking write with nothing finished
};

// One enqueue. Make it before forwarding, since the event may overwrite the wait list.
class Submission : ScopeGuard {
 public:
  Submission(const char* call, cl_command_queue queue, CommandRole role,
             std::span<const cl_event> wait_list, cl_kernel kernel = nullptr);
  ~Submission();

  // What to forward as `event`. A command that the program asked no event for gets a hidden one.
  cl_event* event_argument(cl_event* programs_event, Blocking blocking);

  // Call one of these if the driver accepted the call.
  void command_accepted();
  void legacy_barrier_accepted();

  // Call these after command_accepted, for the memory that the call names.
  void uses(Handle memory, int mappings = 0) const;
  void uses_pointer(const void* pointer);
  // With no object, the pointer is into an allocation.
  void maps(cl_mem object, const void* pointer, std::uint64_t bytes) const;
  void unmaps(cl_mem object, const void* pointer) const;

 private:
  Queue* count_and_find_queue(Recorder& recorder);
  void start_blocking();
  void stop_blocking();
  void follow(cl_event event);
  void note_arguments(Recorder& recorder);

  CallRecorder record_;
  cl_command_queue queue_;
  cl_kernel kernel_;
  Index queue_record_ = 0;
  CommandId id_;
  std::vector<CommandId> blocked_on_;  // user events
  NewCommand command_;
  bool recording_ = false;
  Blocking blocking_ = Blocking::no;
  CallbackPlan callback_plan_ = CallbackPlan::own_callback;
  cl_event* programs_event_ = nullptr;
  cl_event hidden_event_ = nullptr;
  cl_event event_ = nullptr;  // either one, once the driver has accepted the call
  bool names_allocation_ = false;
};

}  // namespace clleak::layer
