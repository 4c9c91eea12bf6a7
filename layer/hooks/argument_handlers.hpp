// The handlers of the calls that set a kernel's arguments.
#pragma once

#include <cstring>

#include "layer/hooks/intercept.hpp"

namespace clleak::layer::handlers {

// Arguments are untyped, so one counts as an object only if it has the size and the value of a
// live one's handle. A number may equal a dead handle.
struct SetArgument {
  static void check(Checks& checks, cl_kernel kernel, cl_uint index, size_t size,
                    const void* value);
  static bool is_cached(Recorder& recorder, cl_kernel /*kernel*/, cl_uint /*index*/, size_t size,
                        const void* value) {
    const void* address = as_address(size, value);
    return address == nullptr || recorder.objects.cache().has({address, ObjectType::buffer});
  }

  static cl_int call(const char* /*name*/, decltype(driver.clSetKernelArg) forward,
                     cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    const cl_int result = forward(kernel, index, size, value);
    if (result == CL_SUCCESS && size == sizeof(void*)) note(kernel, index, as_address(size, value));
    return result;
  }

 private:
  // Null for a small number, such as a length: no heap lies that low.
  static const void* as_address(size_t size, const void* value) {
    const void* address = nullptr;
    if (value != nullptr && size == sizeof address) std::memcpy(&address, value, size);
    return reinterpret_cast<std::uintptr_t>(address) >= 1U << 16U ? address : nullptr;
  }

  static void note(cl_kernel kernel, cl_uint index, const void* address);
};

// The argument is a pointer, or an address on the device.
struct SetAddressArgument {
  static cl_int call(const char* /*name*/, auto forward, cl_kernel kernel, cl_uint index,
                     auto address) {
    const cl_int result = forward(kernel, index, address);
    if (result == CL_SUCCESS) note(kernel, index, address);
    return result;
  }

 private:
  static void note(cl_kernel kernel, cl_uint index, const void* pointer);
  static void note(cl_kernel kernel, cl_uint index, cl_ulong address);
};

}  // namespace clleak::layer::handlers
