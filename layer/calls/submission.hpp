// What an enqueue means for the recorder.
#pragma once

#include <span>

#include "layer/calls/call_under_way.hpp"
#include "layer/calls/driver.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/calls/wait.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// What the return from an enqueue says about its command.
enum class Blocking : std::uint8_t {
  no,
  until_finished,
  as_a_write,  // Intel's CPU runtime returns from a small blocking write with nothing finished
};

// The host memory that a command reads and writes.
struct HostAccess {
  AddressRange source{};       // with no gaps, so only the first row of a rectangle
  AddressRange destination{};  // gaps included
  std::uint64_t bytes = 0;     // that it transfers; 0 if it only fills the destination
  ObjectType type = ObjectType::buffer;
  std::uint64_t device_side = 0;  // a hash of the place that it reads from, or 0 if there is none
};

// One enqueue. Make it before forwarding, since the event may overwrite the wait list.
class Submission : ScopeGuard {
 public:
  // `frame` is the caller's CLLEAK_THIS_FRAME.
  Submission(Caller caller, std::uintptr_t frame, cl_command_queue queue, CommandRole role,
             std::span<const cl_event> wait_list, cl_kernel kernel = nullptr);
  ~Submission() {
    if (is_blocking_) stop_blocking();
  }

  // Call these before event_argument, for what the call names.
  CLLEAK_ALWAYS_INLINE void will_use_pointer(const void* pointer) {
    const Recorder* recorder = current_recorder();
    if (recorder != nullptr && recorder->allocations.any()) look_up_pointer(pointer);
  }
  [[nodiscard]] bool names_allocation() const { return names_allocation_; }
  // A command that names a semaphore follows the last one that did.
  void will_use(cl_semaphore_khr semaphore);
  CLLEAK_ALWAYS_INLINE void will_transfer(const HostAccess& access) {
    const Recorder* recorder = current_recorder();
    if (recorder != nullptr && (!access.destination.empty() || recorder->mappings.any_dangling()))
      check_transfer(access);
  }

  // The kernel may crash before the call returns, so its sizes are recorded first.
  void will_launch(cl_uint dimensions, const size_t* global_size) const;

  // What to forward as `event`. If the program asked for none, the layer may ask for its own.
  cl_event* event_argument(cl_event* programs_event, Blocking blocking) {
    programs_event_ = programs_event;
    blocking_ = blocking;
    if (blocking != Blocking::no) {
      start_blocking();
    } else if (programs_event == nullptr) {
      wants_own_event_ = plan_.wants_event() || names_allocation_;
    }
    if (programs_event == nullptr && !wants_own_event_) return nullptr;
    // The driver gets a variable of the layer's. In the program's own, a new event could not be
    // told from an old value that the driver has left there.
    event_ = untouched();
    return &event_;
  }

  // Call it when the driver returns. It gives the program its event. If the result is true, the
  // driver may have refused only the layer's own event, so forward the call again with none.
  [[nodiscard]] bool driver_returned(cl_int status) {
    if (programs_event_ == nullptr) return wants_own_event_ && own_event_was_refused(status);
    if (event_ == untouched()) {
      event_ = nullptr;
    } else {
      *programs_event_ = event_;
    }
    return false;
  }

  // Then call one of these.
  void command_accepted();
  void legacy_barrier_accepted();
  void command_refused() const;

  [[nodiscard]] Index stack() const { return command_.stack; }
  // Empty if there was no room for the command.
  [[nodiscard]] CommandId id() const { return id_; }

  // Call these after command_accepted, for what the call names.
  void transfers(const HostAccess& access) const;
  void uses(Handle memory, Access access = Access::reads, int mappings = 0) const;
  void uses_pointer(const void* pointer) const;
  void uses(cl_semaphore_khr semaphore) const;
  // With no object, the pointer is into an allocation.
  void maps(cl_mem object, cl_map_flags flags, AddressRange range, std::uint64_t bytes) const;
  void unmaps(cl_mem object, const void* pointer) const;

 private:
  [[nodiscard]] Index queue_index() const { return queue_ != nullptr ? queue_->index() : 0; }
  // No event has this address.
  cl_event untouched() { return reinterpret_cast<cl_event>(this); }
  bool own_event_was_refused(cl_int status);
  void note_wait_list(Recorder& recorder, std::span<const cl_event> events);
  void add_wait(CommandId wait, WaitEntry::Why why);
  void inherit_gates(Recorder& recorder);
  void look_up_pointer(const void* pointer);
  void note_shared_arguments(Recorder& recorder);
  void note_host_buffer_arguments(Recorder& recorder) const;
  void note_needed_memory(Recorder& recorder, const HostAccess& access) const;
  void note_needed_object(Recorder& recorder, std::uint64_t call_number) const;
  void expect_unlogged_waits(Recorder& recorder) const;
  void check_transfer(const HostAccess& access);
  void check_mapped_pointer(Recorder& recorder, const HostAccess& access, AddressRange range) const;
  bool is_in_allocation(Recorder& recorder, AddressRange range) const;
  void add_unseen_queue(Recorder& recorder);
  void start_blocking();
  void stop_blocking();
  void describe_launch(std::span<const size_t> work_size, std::uint64_t stamp) const;
  void add_event(Recorder& recorder) const;
  void follow_up(Recorder& recorder);

  CallRecorder record_;
  ThreadRecord& thread_;
  cl_command_queue queue_handle_;
  Queue* queue_ = nullptr;
  ArgumentSet* arguments_ = nullptr;
  cl_event* programs_event_ = nullptr;
  cl_event event_ = nullptr;  // once the driver has returned, null if it gave none
  CommandId id_;
  std::uint64_t call_number_ = 0;
  Plan plan_;
  Blocking blocking_ = Blocking::no;
  bool names_allocation_ = false;
  bool has_host_pointer_ = false;  // the kernel has an argument that points to ordinary memory
  bool wants_own_event_ = false;
  bool is_blocking_ = false;
  NewCommand command_;
  Wait wait_;
};

// Call it before the driver sees the unmap, after which the memory may go.
void before_unmap(cl_mem object, const void* pointer);

}  // namespace clleak::layer
