#include "layer/hooks/argument_handlers.hpp"

#include <bit>
#include <optional>

#include "common/platform/inlining.hpp"
#include "layer/calls/lookups.hpp"

namespace clleak::layer::handlers {
namespace {

// Many drivers can tell only if the program was built with -cl-kernel-arg-info.
template <class Value>
std::optional<Value> argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name) {
  Value value = 0;
  const bool is_told =
      driver.clGetKernelArgInfo != nullptr &&
      driver.clGetKernelArgInfo(kernel, index, name, sizeof value, &value, nullptr) == CL_SUCCESS;
  return is_told ? std::optional(value) : std::nullopt;
}

bool takes_memory(cl_kernel kernel, cl_uint index, bool if_unknown) {
  const auto space = argument_info<cl_uint>(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  if (!space) return if_unknown;
  return *space == CL_KERNEL_ARG_ADDRESS_GLOBAL || *space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
}

CLLEAK_SIDE_PATH Access declared_access(cl_kernel kernel, cl_uint index) {
  const auto of_image = argument_info<cl_uint>(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  if (!of_image) return Access::may_write;
  if (of_image != CL_KERNEL_ARG_ACCESS_NONE)
    return of_image == CL_KERNEL_ARG_ACCESS_READ_ONLY ? Access::reads : Access::writes;
  // A pointer to the constant address space counts as const too.
  const auto type = argument_info<cl_bitfield>(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  if (!type) return Access::may_write;
  return (*type & CL_KERNEL_ARG_TYPE_CONST) != 0 ? Access::reads : Access::writes;
}

// A sub-buffer, or a buffer over other memory, has no bytes of its own in its record.
std::uint64_t reach_of(const ObjectRecord& object, const void* pointer) {
  if (pointer != nullptr) return object.handle + object.bytes - address_of({pointer});
  if (object.bytes != 0 || !ledger::is_memory_object(object.type)) return object.bytes;
  return info<size_t>(driver.clGetMemObjectInfo, std::bit_cast<cl_mem>(object.handle), CL_MEM_SIZE);
}

// With no object and no pointer, it is a plain value.
CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void bind(Recorder& recorder, ArgumentSet& arguments,
                                           cl_kernel kernel, cl_uint index, ObjectRecord* object,
                                           const void* pointer) {
  KernelArgument argument{.index = index, .object{}, .storage{}, .pointer = pointer};
  if (object != nullptr) {
    recorder.objects.mark_bound(*object);
    argument.created = object->stack;
    argument.object = identity_of(*object);
    if (object->type != ObjectType::sampler)
      argument.storage = recorder.objects.storage_of(*object);
    if (const ObjectRecord* storage = argument.storage.record) {
      argument.storage_created = storage->stack;
      argument.storage_bytes = storage->bytes;
      if (recorder.host_buffers.any())
        argument.host_access = recorder.host_buffers.access_by_kernels(storage->call_number);
      if (argument.host_access == Access::may_write)
        argument.host_access = declared_access(kernel, index);
    }
    argument.bytes = object->bytes;
    argument.reach = reach_of(*object, pointer);
  }
  recorder.memory_users.catch_up(arguments);
  arguments.set(argument);
}

}  // namespace

// A plain number can equal a dead handle. So this call is reported only if the driver says that the
// argument is a pointer, or if it does not say and the address is still that of the released
// object.
void SetArgument::check(Checks& checks, cl_kernel kernel, cl_uint index, size_t size,
                        const void* value) {
  const Handle memory{as_address(size, value), ObjectType::buffer};
  if (memory.address == nullptr) return;
  record([&](Recorder& recorder) {
    if (recorder.objects.is_plainly_valid(memory)) return;
    const auto fault = recorder.objects.find_fault(memory, false);
    // Some drivers take an SVM pointer here.
    if (!fault || ledger::is_allocation(fault->type)) return;
    if (!recorder.objects.find_fault(handle(kernel), false) &&
        recorder.objects.find(handle(kernel)) &&
        takes_memory(kernel, index, recorder.quarantine.has(memory.address))) {
      checks.use(memory, ledger::Route::kernel_argument, index);
    }
  });
}

void SetArgument::note(cl_kernel kernel, cl_uint index, const void* address) {
  record([&](Recorder& recorder) {
    ArgumentSet* arguments = arguments_of(recorder, kernel);
    if (arguments == nullptr) return;
    ObjectRecord* object = nullptr;
    if (address != nullptr) {
      object = recorder.objects.usable_record_of({address, ObjectType::buffer});
      if (object == nullptr)
        object = recorder.objects.usable_record_of({address, ObjectType::sampler});
    }
    if (!arguments->has(index, object)) bind(recorder, *arguments, kernel, index, object, nullptr);
  });
}

void SetAddressArgument::note(cl_kernel kernel, cl_uint index, const void* pointer) {
  record([&](Recorder& recorder) {
    if (ArgumentSet* arguments = arguments_of(recorder, kernel))
      bind(recorder, *arguments, kernel, index, recorder.allocations.at(pointer), pointer);
  });
}

void SetAddressArgument::note(cl_kernel kernel, cl_uint index, cl_ulong address) {
  record([&](Recorder& recorder) {
    if (ArgumentSet* arguments = arguments_of(recorder, kernel))
      bind(recorder, *arguments, kernel, index, recorder.device_addresses.at(address), nullptr);
  });
}

}  // namespace clleak::layer::handlers
