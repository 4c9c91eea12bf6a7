#include "layer/calls/destruction.hpp"

#include <bit>

#include "common/platform/inlining.hpp"
#include "layer/objects/live_counts.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

// The callback's data is the stack and the size, so the callback has nothing to free.
constexpr unsigned size_bits = 46;
constexpr std::uint64_t largest_size = (std::uint64_t{1} << size_bits) - 1;
static_assert(ledger::StackRecord::capacity <= std::uint64_t{1} << (64 - size_bits));

CLLEAK_HOT_PATH void CL_CALLBACK on_destruction(cl_mem /*object*/, void* data) {
  const auto bits = reinterpret_cast<std::uint64_t>(data);
  const auto stack = static_cast<Index>(bits >> size_bits);
  Recorder* recorder = current_recorder();
  // The stack may be from before a fork.
  if (recorder == nullptr || stack >= recorder->ledger.size<ledger::StackRecord>()) return;
  live_counts::count_destruction(recorder->ledger.at<ledger::StackRecord>(stack),
                                 bits & largest_size);
}

CLLEAK_SIDE_PATH bool is_in_use(Recorder& recorder, cl_mem memory) {
  const auto now = recorder.objects.find(handle(memory));
  return !now || now->implicit_references > 1 || !recorder.memory_users.in_flight(*now).empty();
}

}  // namespace

void note_device(Recorder& recorder, cl_device_id device) {
  constexpr cl_uint intel = 0x8086;
  const bool on_cpu = is_cpu(device);
  if (on_cpu || device_info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE)
    counters::set(recorder.ledger.header().buffers_in_host_memory, 1U);
  if (!on_cpu && device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID) == intel)
    recorder.destructor_callbacks_may_wait = true;
}

void watch_destruction(Recorder& recorder, ledger::ObjectRecord& object) {
  const std::uint64_t bytes = object.bytes;
  if (driver.clSetMemObjectDestructorCallback == nullptr || object.watched != 0 || bytes == 0 ||
      bytes > largest_size)
    return;
  auto* const memory = std::bit_cast<cl_mem>(object.handle);
  if (recorder.destructor_callbacks_may_wait && is_in_use(recorder, memory)) return;
  void* data = std::bit_cast<void*>(std::uint64_t{object.stack} << size_bits | bytes);
  if (driver.clSetMemObjectDestructorCallback(memory, on_destruction, data) == CL_SUCCESS)
    object.watched = 1;
}

}  // namespace clleak::layer
