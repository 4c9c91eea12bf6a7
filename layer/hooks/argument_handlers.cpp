#include "layer/hooks/argument_handlers.hpp"

#include <bit>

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

// With no object, it is a plain value.
CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void bind(Recorder& recorder, ArgumentSet& arguments,
                                           cl_uint index, ObjectRecord* object,
                                           const void* pointer) {
  KernelArgument argument{.index = index, .object{}, .storage{}};
  if (object != nullptr) {
    recorder.objects.mark_bound(*object);
    argument.created = object->stack;
    argument.object = {{std::bit_cast<const void*>(object->handle), object->type},
                       object->call_number};
    if (object->type != ObjectType::sampler)
      argument.storage = recorder.objects.storage_of(*object);
    if (const ObjectRecord* storage = argument.storage.record) {
      argument.storage_created = storage->stack;
      argument.storage_bytes = storage->bytes;
    }
    argument.pointer = pointer;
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

cl_int SetPointerArgument::call(const char* /*name*/,
                                decltype(driver.clSetKernelArgSVMPointer) forward, cl_kernel kernel,
                                cl_uint index, const void* pointer) {
  const cl_int result = forward(kernel, index, pointer);
  if (result != CL_SUCCESS) return result;
  record([&](Recorder& recorder) {
    ArgumentSet* arguments = arguments_of(recorder, kernel);
    if (arguments == nullptr) return;
    const auto allocation = recorder.allocations.containing(pointer);
    if (!allocation && pointer != nullptr) unseen.host_pointers = true;
    ObjectRecord* object =
        allocation ? recorder.objects.usable_record_of(allocation->handle) : nullptr;
    bind(recorder, *arguments, index, object, pointer);
  });
  return result;
}

cl_int SetDeviceAddressArgument::call(const char* /*name*/,
                                      cl_int (*forward)(cl_kernel, cl_uint, cl_ulong),
                                      cl_kernel kernel, cl_uint index, cl_ulong address) {
  const cl_int result = forward(kernel, index, address);
  if (result != CL_SUCCESS) return result;
  record([&](Recorder& recorder) {
    if (ArgumentSet* arguments = arguments_of(recorder, kernel))
      bind(recorder, *arguments, index, recorder.device_addresses.buffer_at(address), nullptr);
  });
  return result;
}

}  // namespace clleak::layer::handlers
