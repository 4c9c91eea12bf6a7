// A fault whose OpenCL call libffi makes.
#include <ffi.h>

#include <array>

#include "session.hpp"

namespace {

void* call_by_pointer(void (*function)(), std::array<void*, 5> words) {
  std::array<ffi_type*, 5> types{};
  types.fill(&ffi_type_pointer);
  std::array<void*, 5> values{};
  for (size_t i = 0; i < words.size(); ++i) values.at(i) = &words.at(i);
  ffi_cif signature;
  ffi_prep_cif(&signature, FFI_DEFAULT_ABI, types.size(), &ffi_type_pointer, types.data());
  void* result = nullptr;
  ffi_call(&signature, function, &result, values.data());  // at: trampoline
  return result;
}

}  // namespace

SCENARIO(through_libffi) {
  const Session session;
  void* const bytes = reinterpret_cast<void*>(64);
  call_by_pointer(FFI_FN(clCreateBuffer), {session.context, nullptr, bytes});  // at: caller
  if (has_argument("alone")) return;
  call_by_pointer(FFI_FN(clRetainContext), {session.context});
  ok(clReleaseContext(session.context));
}
