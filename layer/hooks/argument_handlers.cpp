#include "layer/hooks/argument_handlers.hpp"

#include "common/platform/inlining.hpp"
#include "layer/calls/lookups.hpp"

namespace clleak::layer::handlers {
namespace {

// Many drivers can tell only if the program was built with -cl-kernel-arg-info.
bool is_known_to_take_memory(cl_kernel kernel, cl_uint index) {
  cl_kernel_arg_address_qualifier space = 0;
  return driver.clGetKernelArgInfo != nullptr &&
         driver.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                   &space, nullptr) == CL_SUCCESS &&
         (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT);
}

// With no object and no pointer, it is a plain value.
CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void bind(Recorder& recorder, ArgumentSet& arguments,
                                           cl_uint index, ObjectRecord* object,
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
    }
    argument.bytes = object->bytes;
  }
  recorder.memory_users.catch_up(arguments);
  arguments.set(argument);
}

}  // namespace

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
        recorder.objects.find(handle(kernel)) && is_known_to_take_memory(kernel, index)) {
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
    if (!arguments->has(index, object)) bind(recorder, *arguments, index, object, nullptr);
  });
}

void SetAddressArgument::note(cl_kernel kernel, cl_uint index, const void* pointer) {
  record([&](Recorder& recorder) {
    if (ArgumentSet* arguments = arguments_of(recorder, kernel))
      bind(recorder, *arguments, index, recorder.allocations.at(pointer), pointer);
  });
}

void SetAddressArgument::note(cl_kernel kernel, cl_uint index, cl_ulong address) {
  record([&](Recorder& recorder) {
    if (ArgumentSet* arguments = arguments_of(recorder, kernel))
      bind(recorder, *arguments, index, recorder.device_addresses.at(address), nullptr);
  });
}

}  // namespace clleak::layer::handlers
