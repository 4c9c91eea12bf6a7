#include "layer/calls/failed_calls.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "common/platform/side_stack.hpp"
#include "layer/calls/build_logs.hpp"
#include "layer/calls/lookups.hpp"
#include "layer/calls/recent_failures.hpp"
#include "layer/objects/contexts.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

using ledger::FailureRecord;

Handle subject_of(std::span<const Handle> named) {
  return named.empty() ? Handle{nullptr, ObjectType::event} : named.front();
}

// A request is too large only if it is so for all the devices, so this is the one that takes most.
cl_device_id roomiest_device(cl_context context) {
  const auto devices =
      list_info<std::vector<cl_device_id>>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES);
  if (devices.empty()) return nullptr;
  return std::ranges::max(devices, {}, [](cl_device_id device) {
    return device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  });
}

// The call may have failed for a bad handle, so the driver is asked only about those that are live.
// A root device has no record, but a driver that ran out of memory had accepted it.
cl_device_id device_of(Recorder& recorder, Handle named, cl_int error) {
  if (named.type == ObjectType::sub_device)
    return says_out_of_memory(error) ? std::bit_cast<cl_device_id>(named.address) : nullptr;
  const ObjectRecord* object = recorder.objects.usable_record_of(named);
  if (object == nullptr) return nullptr;
  cl_device_id device = nullptr;
  if (named.type == ObjectType::queue)
    device = info(driver.clGetCommandQueueInfo, std::bit_cast<cl_command_queue>(named.address),
                  CL_QUEUE_DEVICE, device);
  const ObjectRecord* context = context_of(recorder.objects, *object);
  return device != nullptr || context == nullptr
             ? device
             : roomiest_device(std::bit_cast<cl_context>(context->handle));
}

void add_limits(Recorder& recorder, cl_device_id device, FailureRecord& failure) {
  if (device == nullptr) return;
  failure.largest_allocation = device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  failure.device_memory = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  auto name = device_info<std::array<char, 256>>(device, CL_DEVICE_NAME);
  name.back() = '\0';
  failure.device_name = recorder.names.intern(name.data());
}

// A launch also names its kernel's arguments.
std::vector<Handle> with_kernel_arguments(Recorder& recorder, std::span<const Handle> named) {
  std::vector handles(named.begin(), named.end());
  if (named.size() < 2 || named[0].type != ObjectType::queue || named[1].type != ObjectType::kernel)
    return handles;
  if (ArgumentSet* arguments = arguments_of(recorder, std::bit_cast<cl_kernel>(named[1].address))) {
    for (const KernelArgument& argument : arguments->lock())
      handles.push_back(argument.object.handle);
  }
  return handles;
}

void add_mismatch(Recorder& recorder, std::span<const Handle> named, FailureRecord& failure) {
  const ObjectRecord* first_context = nullptr;
  FailureRecord::InContext first{};
  for (const Handle handle : with_kernel_arguments(recorder, named)) {
    const ObjectRecord* object = recorder.objects.usable_record_of(handle);
    const ObjectRecord* context =
        object != nullptr ? context_of(recorder.objects, *object) : nullptr;
    if (context == nullptr || context == first_context) continue;
    const auto now = recorder.objects.find(identity_of(*context).handle);
    const FailureRecord::InContext found{
        object->stack, context->stack, object->type,
        static_cast<std::uint8_t>(now && now->references == 0 ? 1 : 0)};
    if (first_context != nullptr) {
      failure.mismatch = {first, found};
      return;
    }
    first_context = context;
    first = found;
  }
}

Index kernel_name_in(Recorder& recorder, std::span<const Handle> named) {
  const auto kernel = std::ranges::find(named, ObjectType::kernel, &Handle::type);
  const ObjectRecord* known = kernel != named.end() ? recorder.objects.record_of(*kernel) : nullptr;
  return known != nullptr ? known->kernel_name : 0;
}

// NVIDIA's driver also gives the third, and a code of its own, once a kernel has crashed.
bool may_tell_of_crashed_kernel(cl_int error) {
  constexpr cl_int nvidias_illegal_access = -9999;
  return error == CL_OUT_OF_RESOURCES || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
         error == CL_INVALID_COMMAND_QUEUE || error == nvidias_illegal_access;
}

// Any kernel that crashes can take the device down, so this goes through all queues.
std::uint32_t copy_unwaited_launches(Recorder& recorder) {
  constexpr std::uint32_t most_waits = 64;
  const std::uint32_t failed_wait = recorder.failures.count_failed_wait();
  if (failed_wait > most_waits) return 0;
  std::size_t room = 64;
  for (Index index = 1; index < recorder.commands.queue_count(); ++index)
    recorder.commands.queue(index)->copy_unwaited_launches(failed_wait, room);
  return failed_wait;
}

// The build's callback may have released the program. Each source has a record of its own, for as
// long as there is room for logs.
void add_log(Recorder& recorder, cl_program program, FailureRecord& failure) {
  const std::optional<ObjectRecord> built = recorder.objects.find(handle(program));
  if (!built || built->references == 0) return;
  failure.source = built->companion;
  if (const std::optional<Index> known = recorder.failures.log_of(failure)) {
    failure.log = *known;
  } else if (recorder.failures.make_room_for_log()) {
    failure.log = recorder.names.intern(first_lines_of_log(program));
  } else {
    failure.source = 0;
  }
}

// Finds out what it can about the first failure of its sort.
void add_failure(Recorder& recorder, const char* call, std::span<const Handle> named,
                 const Request& request, FailureRecord failure) {
  const cl_int error = failure.error;
  if (says_out_of_memory(error) || request.bytes != 0)
    add_limits(recorder, device_of(recorder, subject_of(named), error), failure);
  if (request.bytes > failure.largest_allocation)
    failure.largest_granted = recorder.failures.largest_granted();
  // Some drivers grant more than what they call their largest allocation.
  const bool could_fit =
      request.bytes != 0 && (request.bytes <= failure.largest_allocation ||
                             failure.largest_granted > failure.largest_allocation);
  const bool ran_out = says_out_of_memory(error) || (request.is_valid && could_fit);
  failure.is_out_of_memory = ran_out ? 1 : 0;
  on_side_stack([&] {
    if (!ran_out) add_mismatch(recorder, named, failure);
    if (request.is_wait && may_tell_of_crashed_kernel(error))
      failure.launches = copy_unwaited_launches(recorder);
    recorder.failures.add(call, failure);
  });
  if (ran_out) recorder.history.sample_by_time();
}

}  // namespace

CLLEAK_RARE_PATH void note_failure(const char* call, Index stack, cl_int error,
                                   const NamedHandles& handles, Request request) {
  // This is how clCreateContextFromType answers a program that looks for a GPU.
  if (error == CL_DEVICE_NOT_FOUND) return note_minor_failure(call, error);
  record([&](Recorder& recorder) {
    const std::span<const Handle> named = handles.all();
    FailureRecord failure{};
    failure.type = request.type != ObjectType::link ? request.type : subject_of(named).type;
    failure.stack = stack != 0 ? stack : recorder.stacks.capture(call, failure.type);
    failure.error = error;
    failure.kernel_name = request.kernel_name != nullptr
                              ? recorder.names.intern_label(request.kernel_name)
                              : kernel_name_in(recorder, named);
    if (request.built != nullptr) add_log(recorder, request.built, failure);
    note_recent_failure(recorder, {failure.stack, error, failure.kernel_name, failure.log});

    failure.requested_bytes = request.bytes;
    failure.held_bytes = recorder.commands.all().held_bytes;
    // A kernel that is launched again and again has not told its arguments yet.
    recorder.memory_users.catch_up();
    if (!recorder.failures.count_again(failure))
      add_failure(recorder, call, named, request, failure);
  });
}

CLLEAK_RARE_PATH bool is_valid_svm_request(cl_context context, cl_svm_mem_flags flags,
                                           size_t /*bytes*/, cl_uint alignment) {
  cl_device_svm_capabilities needed = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  if ((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0) needed |= CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  if ((flags & CL_MEM_SVM_ATOMICS) != 0) needed |= CL_DEVICE_SVM_ATOMICS;
  cl_device_svm_capabilities offered = 0;
  record([&](Recorder& recorder) {
    if (cl_device_id device = device_of(recorder, handle(context), CL_SUCCESS))
      offered = device_info<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
  });
  const cl_mem_flags access = flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  return (offered & needed) == needed && std::popcount(access) <= 1 &&
         std::popcount(alignment) <= 1 && alignment <= sizeof(cl_long16);
}

}  // namespace clleak::layer
