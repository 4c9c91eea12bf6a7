#pragma once

#include <cstring>

#include "layer/hooks/driver.hpp"
#include "layer/process/process.hpp"

namespace clleak::layer {

// Arguments are untyped, so one counts as an object only if it has the size and the value of a
// live one's handle.
inline cl_int set_kernel_argument(cl_kernel kernel, cl_uint place, size_t size, const void* value) {
  const cl_int result = driver.clSetKernelArg(kernel, place, size, value);
  if (result != CL_SUCCESS || size != sizeof(void*)) return result;
  record([&](Recorder& recorder) {
    if (!recorder.objects.find(handle(kernel))) return;  // its release would go unseen too
    cl_mem object = nullptr;
    if (value != nullptr) std::memcpy(&object, value, size);
    recorder.kernel_arguments.set(kernel, place, recorder.objects.storage_of(handle(object)));
  });
  return result;
}

// It replaces whatever object the argument was.
inline cl_int set_kernel_argument_svm(cl_kernel kernel, cl_uint place, const void* pointer) {
  const cl_int result = driver.clSetKernelArgSVMPointer(kernel, place, pointer);
  if (result != CL_SUCCESS) return result;
  record([&](Recorder& recorder) {
    if (recorder.objects.find(handle(kernel))) recorder.kernel_arguments.set(kernel, place, {});
  });
  return result;
}

}  // namespace clleak::layer
