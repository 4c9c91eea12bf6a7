// The handlers of the calls that set a kernel's arguments.
#pragma once

#include "layer/hooks/intercept.hpp"

namespace clleak::layer::handlers {

// Arguments are untyped, so one counts as an object only if it has the size and the value of a
// live one's handle. A number may equal a dead handle.
struct SetArgument {
  static void check(Checks& checks, cl_kernel kernel, cl_uint index, size_t size,
                    const void* value);
  static cl_int call(const char* name, decltype(driver.clSetKernelArg) forward, cl_kernel kernel,
                     cl_uint index, size_t size, const void* value);
};

struct SetPointerArgument {
  static cl_int call(const char* name, decltype(driver.clSetKernelArgSVMPointer) forward,
                     cl_kernel kernel, cl_uint index, const void* pointer);
};

}  // namespace clleak::layer::handlers
