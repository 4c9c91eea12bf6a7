#include "layer/calls/destruction.hpp"

#include <bit>

#include "common/platform/inlining.hpp"
#include "common/platform/process_exit.hpp"
#include "layer/calls/driver_habits.hpp"
#include "layer/objects/contexts.hpp"
#include "layer/objects/live_counts.hpp"
#include "layer/objects/stack_and_size.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

// The callback's data is a StackAndSize, so the callback has nothing to free.
CLLEAK_HOT_PATH void CL_CALLBACK on_destruction(cl_mem /*object*/, void* data) {
  const auto [stack, bytes] = StackAndSize::unpacked(reinterpret_cast<std::uint64_t>(data));
  Recorder* recorder = current_recorder();
  // The stack may be from before a fork.
  if (recorder == nullptr || stack >= recorder->ledger.size<ledger::StackRecord>()) return;
  live_counts::count_destruction(recorder->ledger.at<ledger::StackRecord>(stack), bytes);
}

// An object's record stays until its last release has returned.
void CL_CALLBACK on_destruction_of_used(cl_mem object, void* data) {
  on_destruction(object, data);
  record([&](Recorder& recorder) {
    if (recorder.quarantine.is_on()) recorder.quarantine.last_destroyed = object;
    recorder.objects.with_record(handle(object), [](ObjectRecord& known, Index) {
      if (known.references == 0) known.watched = ledger::Watch::called;
    });
  });
}

// For an object over host memory, Intel's GPU driver waits with no callback too.
CLLEAK_SIDE_PATH bool callback_would_show(Recorder& recorder, const ObjectRecord& object) {
  const ObjectRecord* context = context_of(recorder.objects, object);
  if (context != nullptr && context->companion != 0) return true;
  if (!recorder.destructor_callbacks_may_wait ||
      recorder.host_buffers.access_by_kernels(object.call_number))
    return false;
  const auto now = recorder.objects.find(identity_of(object).handle);
  return !now || now->implicit_references > 1 || !recorder.memory_users.in_flight(*now).empty();
}

}  // namespace

void note_device(Recorder& recorder, cl_device_id device) {
  constexpr cl_uint intel = 0x8086;
  const bool on_cpu = is_cpu(device);
  if (on_cpu || device_info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE)
    counters::set(recorder.ledger.header().buffers_in_host_memory, 1U);
  if (!on_cpu && device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID) == intel)
    recorder.destructor_callbacks_may_show = recorder.destructor_callbacks_may_wait = true;
}

bool rules_out_destructor_callbacks(Recorder& recorder, cl_device_id device) {
  if (device == nullptr || !callback_defers_destruction(device)) return false;
  recorder.destructor_callbacks_may_show = true;
  return true;
}

void watch_destruction(Recorder& recorder, ledger::ObjectRecord& object, bool was_used) {
  const std::uint64_t bytes = object.bytes;
  if (driver.clSetMemObjectDestructorCallback == nullptr || object.watched != ledger::Watch::none ||
      bytes == 0 || bytes > StackAndSize::largest || other_threads_may_go())
    return;
  if (is_set_now(recorder.destructor_callbacks_may_show) && callback_would_show(recorder, object))
    return;
  if (driver.clSetMemObjectDestructorCallback(
          std::bit_cast<cl_mem>(object.handle), was_used ? on_destruction_of_used : on_destruction,
          std::bit_cast<void*>(StackAndSize{object.stack, bytes}.packed())) == CL_SUCCESS)
    object.watched = ledger::Watch::set;
}

}  // namespace clleak::layer
