// What the calls that create, retain and release mean for the recorder.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "layer/calls/call_under_way.hpp"
#include "layer/calls/failed_calls.hpp"
#include "layer/calls/quarantine_calls.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// One call that may create objects. Make it before forwarding, then say what came back.
class Creation {
 public:
  // `frame` is the caller's CLLEAK_THIS_FRAME.
  Creation(Caller caller, std::uintptr_t frame);

  void object(const void* made, Handle parent, const Request& request) const;

  // Runs `work` as `record` does. Only that may call the methods below.
  void note(auto work) const {
    record_([&](Recorder&) { work(); });
  }

  // There is no list for a context that is made from a type of device.
  void context(cl_context made, const cl_device_id* devices, cl_uint count) const;
  void command_buffer(cl_command_buffer_khr made, const cl_command_queue* queues,
                      cl_uint count) const;
  void queue(cl_command_queue made, cl_context context, cl_device_id device,
             cl_command_queue_properties properties) const;
  // `source` is a hash of what it is made from.
  void program(cl_program made, cl_context context, std::size_t source) const;
  void kernel(cl_kernel made, cl_program program) const;
  void clone(cl_kernel made, cl_kernel source) const;
  void user_event(cl_event made, cl_context context) const;
  void sub_device(cl_device_id made, cl_device_id parent) const;

  [[nodiscard]] Index stack() const { return stack_; }

 private:
  [[nodiscard]] Recorder& recorder() const { return record_.recorder(); }
  void add(NewObject object, Recorder& to) const;
  void add(const NewObject& object) const { add(object, recorder()); }
  void add_allocation(Handle made, std::uint64_t bytes) const;
  void add_with_storage(Handle made, Handle parent, const Request& request) const;
  bool count_again(Handle object) const;

  CallRecorder record_;
  Index stack_ = 0;
  std::uint64_t call_number_ = 0;
};

// The callback of a build or a link may get the program after its last release.
inline void lend_to_callback(cl_program program) {
  record([&](Recorder& recorder) {
    recorder.objects.mark_borrowed(handle(program), ledger::Borrowed::in_callback);
  });
}

// Call it before the program is built or compiled. `settings` is a hash of the options and devices.
void count_build(cl_program program, std::size_t settings);

// The first queue that it was recorded for. Null if that is unknown.
cl_command_queue recorded_queue(cl_command_buffer_khr buffer);

// Takes back the count of a retain (+1) or a release (-1) that the driver has refused, and that had
// left the object alive. Returns `status`.
cl_int undo_count(Handle object, int change, Index stack, cl_int status);

// One retain, release or free. It takes the stack, and counts the call if the object is live. Any
// other handle is unknown, borrowed or bad, so it checks that. Make it before forwarding.
class Count {
 public:
  Count(Caller caller, std::uintptr_t frame, Handle object, int change);

  // If this is true, simply forward the call, and neither of the next two matters.
  [[nodiscard]] bool is_plain() const { return refusal_ == CL_SUCCESS; }
  // The error to return instead of forwarding the call, or CL_SUCCESS.
  [[nodiscard]] cl_int refusal() const { return std::min(refusal_, CL_SUCCESS); }
  // Otherwise, `withhold` decides whether to forward it.
  [[nodiscard]] CountedRelease for_quarantine() const {
    return {counted_.last_release.record, stack_};
  }
  // Returns the driver's `status`.
  cl_int finish(cl_int status) const;

 private:
  static constexpr cl_int concerns_quarantine = 1;  // in `refusal_`, where errors are negative

  void prepare_last_release(Recorder& recorder);

  const Recorder* recorder_ = nullptr;
  Handle object_;
  int change_;
  Index stack_ = 0;
  cl_int refusal_ = CL_SUCCESS;
  Index blocking_call_ = 0;
  ReferenceCounts::Counted counted_;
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
