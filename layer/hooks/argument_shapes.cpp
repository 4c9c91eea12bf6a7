#include "layer/hooks/argument_shapes.hpp"

#include <cstring>

#include "layer/inlining.hpp"

namespace clleak::layer::shapes {
namespace {

const void* as_address(size_t size, const void* value) {
  const void* address = nullptr;
  if (value != nullptr && size == sizeof address) std::memcpy(&address, value, size);
  return address;
}

// Many drivers can tell only if the program was built with -cl-kernel-arg-info.
bool is_known_to_take_memory(cl_kernel kernel, cl_uint place) {
  cl_kernel_arg_address_qualifier space = 0;
  return driver.clGetKernelArgInfo != nullptr &&
         driver.clGetKernelArgInfo(kernel, place, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                   &space, nullptr) == CL_SUCCESS &&
         (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT);
}

// Leaves it a plain value unless the program may use that handle.
void bind(Recorder& recorder, KernelArguments::Argument& argument, Handle object) {
  const ObjectFacts known = recorder.objects.facts_of(object);
  if (!known.usable) return;
  argument.object = {{object.address, known.type}, known.tick};
  argument.created = known.stack;
  if (known.type == ObjectType::sampler) return;
  argument.bytes = known.payload;
  argument.storage = known.storage();
}

template <class Bind>
void note_argument(cl_kernel kernel, cl_uint place, Bind bind_it) {
  record([&](Recorder& recorder) {
    if (!recorder.objects.facts_of(handle(kernel))) return;  // its release would go unseen too
    KernelArguments::Argument argument;
    argument.place = place;
    bind_it(recorder, argument);
    recorder.kernel_arguments.set(kernel, argument);
  });
}

}  // namespace

CLLEAK_HOT_PATH void SetArgument::check(Checks& checks, cl_kernel kernel, cl_uint place,
                                        size_t size, const void* value) {
  const Handle memory{as_address(size, value), ObjectType::buffer};
  if (memory.address == nullptr) return;
  record([&](Recorder& recorder) {
    if (recorder.objects.is_sound(memory)) return;
    const auto fault = recorder.objects.find_fault(memory, false);
    // Some drivers take an SVM pointer here.
    if (!fault || ledger::is_allocation(fault->type)) return;
    if (!recorder.objects.find_fault(handle(kernel), false) &&
        recorder.objects.find(handle(kernel)) && is_known_to_take_memory(kernel, place)) {
      checks.use(memory, ledger::Route::kernel_argument, place);
    }
  });
}

CLLEAK_HOT_PATH cl_int SetArgument::call(const char* /*name*/,
                                         decltype(driver.clSetKernelArg) forward, cl_kernel kernel,
                                         cl_uint place, size_t size, const void* value) {
  const cl_int result = forward(kernel, place, size, value);
  if (result != CL_SUCCESS || size != sizeof(void*)) return result;
  note_argument(kernel, place, [&](Recorder& recorder, KernelArguments::Argument& argument) {
    bind(recorder, argument, {as_address(size, value), ObjectType::buffer});
    if (argument.object.tick == 0)
      bind(recorder, argument, {as_address(size, value), ObjectType::sampler});
  });
  return result;
}

cl_int SetPointerArgument::call(const char* /*name*/,
                                decltype(driver.clSetKernelArgSVMPointer) forward, cl_kernel kernel,
                                cl_uint place, const void* pointer) {
  const cl_int result = forward(kernel, place, pointer);
  if (result != CL_SUCCESS) return result;
  note_argument(kernel, place, [&](Recorder& recorder, KernelArguments::Argument& argument) {
    argument.pointer = pointer;
    if (const auto allocation = recorder.allocations.containing(pointer))
      bind(recorder, argument, allocation->handle);
  });
  return result;
}

}  // namespace clleak::layer::shapes
