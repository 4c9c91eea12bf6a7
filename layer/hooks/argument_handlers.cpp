#include "layer/hooks/argument_handlers.hpp"

#include <cstring>

#include "common/platform/inlining.hpp"

namespace clleak::layer::handlers {
namespace {

const void* as_address(size_t size, const void* value) {
  const void* address = nullptr;
  if (value != nullptr && size == sizeof address) std::memcpy(&address, value, size);
  return address;
}

// Many drivers can tell only if the program was built with -cl-kernel-arg-info.
bool is_known_to_take_memory(cl_kernel kernel, cl_uint index) {
  cl_kernel_arg_address_qualifier space = 0;
  return driver.clGetKernelArgInfo != nullptr &&
         driver.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                   &space, nullptr) == CL_SUCCESS &&
         (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT);
}

// Leaves it a plain value unless the program may use that handle.
void bind(Recorder& recorder, KernelArguments::Argument& argument, Handle object) {
  const ObjectInfo known = recorder.objects.info_of(object);
  if (!known.usable) return;
  argument.object = {{object.address, known.type}, known.call_number};
  argument.created = known.stack;
  if (known.type == ObjectType::sampler) return;
  argument.bytes = known.bytes;
  argument.storage = known.storage();
}

template <class Bind>
void note_argument(cl_kernel kernel, cl_uint index, Bind bind_it) {
  record([&](Recorder& recorder) {
    if (!recorder.objects.info_of(handle(kernel))) return;  // its release would go unseen too
    KernelArguments::Argument argument;
    argument.index = index;
    bind_it(recorder, argument);
    recorder.kernel_arguments.set(kernel, argument);
  });
}

}  // namespace

CLLEAK_HOT_PATH void SetArgument::check(Checks& checks, cl_kernel kernel, cl_uint index,
                                        size_t size, const void* value) {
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

CLLEAK_HOT_PATH cl_int SetArgument::call(const char* /*name*/,
                                         decltype(driver.clSetKernelArg) forward, cl_kernel kernel,
                                         cl_uint index, size_t size, const void* value) {
  const cl_int result = forward(kernel, index, size, value);
  if (result != CL_SUCCESS || size != sizeof(void*)) return result;
  note_argument(kernel, index, [&](Recorder& recorder, KernelArguments::Argument& argument) {
    bind(recorder, argument, {as_address(size, value), ObjectType::buffer});
    if (argument.object.call_number == 0)
      bind(recorder, argument, {as_address(size, value), ObjectType::sampler});
  });
  return result;
}

cl_int SetPointerArgument::call(const char* /*name*/,
                                decltype(driver.clSetKernelArgSVMPointer) forward, cl_kernel kernel,
                                cl_uint index, const void* pointer) {
  const cl_int result = forward(kernel, index, pointer);
  if (result != CL_SUCCESS) return result;
  note_argument(kernel, index, [&](Recorder& recorder, KernelArguments::Argument& argument) {
    argument.pointer = pointer;
    if (const auto allocation = recorder.allocations.containing(pointer))
      bind(recorder, argument, allocation->handle);
  });
  return result;
}

}  // namespace clleak::layer::handlers
