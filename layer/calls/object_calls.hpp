// What the calls that create, retain and release mean for the recorder.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "layer/calls/driver.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// One call that may create objects. Make it before forwarding, then say what came back.
class Creation {
 public:
  // `frame` is the caller's CLLEAK_THIS_FRAME.
  Creation(const char* call, std::uintptr_t frame);

  void object(Handle made, Handle parent, std::uint64_t bytes = 0) const;
  // Call it after `object` or `image`, if that was made with CL_MEM_USE_HOST_PTR.
  void over_host_memory(cl_mem made, const void* pointer) const;
  void context(cl_context made, std::span<const cl_device_id> devices) const;
  void queue(cl_command_queue made, cl_context context, cl_device_id device,
             cl_command_queue_properties properties) const;
  // `storage` is the buffer or image that it is a view of, if any.
  void image(cl_mem made, cl_context context, cl_mem storage) const;
  // `source` is a hash of what it is made from.
  void program(cl_program made, cl_context context, std::size_t source) const;
  void kernel(cl_kernel made, cl_program program) const;
  void clone(cl_kernel made, cl_kernel source) const;
  void user_event(cl_event made, cl_context context) const;
  void sub_device(cl_device_id made, cl_device_id parent) const;
  void allocation(Handle made, cl_context context, std::uint64_t bytes) const;
  void command_buffer(cl_command_buffer_khr made, std::span<const cl_command_queue> queues) const;

  [[nodiscard]] Index stack() const { return stack_; }

 private:
  void add(Recorder& recorder, NewObject object) const;

  CallRecorder record_;
  Index stack_ = 0;
  std::uint64_t call_number_ = 0;
};

// Call it before the program is built or compiled. `settings` is a hash of the options and devices.
void count_build(cl_program program, std::size_t settings);

// Null if the command buffer is unknown.
cl_command_queue recorded_queue(cl_command_buffer_khr buffer);

// Takes back the count of a retain (+1) or a release (-1) that the driver has refused, and that had
// left the object alive. Returns `status`.
cl_int undo_count(Handle object, int change, Index stack, cl_int status);

// Takes the stack of a retain or release, and counts the call if the object is live. Make it
// before forwarding.
class Count {
 public:
  Count(const char* call, std::uintptr_t frame, Handle object, int change);

  [[nodiscard]] Index stack() const { return stack_; }
  [[nodiscard]] bool is_counted() const {
    return counted_.stays_alive || counted_.last_release.record != nullptr;
  }
  // Call it if the call is counted.
  [[nodiscard]] cl_int finish(cl_int status) const;

 private:
  void prepare_last_release(Recorder& recorder) const;

  const Recorder* recorder_ = nullptr;
  Handle object_;
  int change_;
  Index stack_ = 0;
  ReferenceCounts::Counted counted_;
};

// A retain that Count did not count, because the handle is unknown, borrowed or bad. It checks the
// handle. Make it before forwarding.
class PendingRetain {
 public:
  PendingRetain(const char* call, Handle object, Index stack);
  [[nodiscard]] cl_int refusal() const { return refusal_; }
  void accepted() const;

 private:
  CallRecorder record_;
  Handle object_;
  Index stack_;
  cl_int refusal_ = CL_SUCCESS;
};

// Likewise for a release, and for every free of SVM or USM. Make it before forwarding.
class PendingRelease {
 public:
  // It takes the stack if it gets none.
  PendingRelease(const char* call, Handle object, std::optional<Index> stack = {});
  // The error to return instead of forwarding the call, or CL_SUCCESS.
  [[nodiscard]] cl_int refusal() const { return refusal_; }
  void finish(bool succeeded) const;

 private:
  CallRecorder record_;
  Index index_ = 0;
  Index stack_ = 0;
  cl_int refusal_ = CL_SUCCESS;
};

// clLinkProgram may hand its program to a callback before it returns, and so before the program
// has a record. While one of these lives, it notes this thread's counts on unknown handles.
class EarlyCounts : ScopeGuard {
 public:
  EarlyCounts();
  ~EarlyCounts();

  static void note(Handle object, int change);
  // Call it once the object has its record.
  void apply_to(Handle object) const;

 private:
  EarlyCounts* outer_;
  std::vector<std::pair<const void*, int>> changes_;
};

}  // namespace clleak::layer
