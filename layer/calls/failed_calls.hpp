// What a failed create, build, argument, enqueue or wait means for the recorder.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "common/platform/inlining.hpp"
#include "layer/calls/arguments.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// What a call is to create, and what else its failure should show.
struct Request {
  ObjectType type = ObjectType::link;
  std::uint64_t bytes = 0;  // 0 if that is unknown
  // Of a buffer or an image:
  cl_mem_flags flags = 0;
  const void* host = nullptr;
  const cl_image_format* format = nullptr;
  const cl_image_desc* description = nullptr;
  bool is_sizeless = false;  // its memory is not its own, as with an OpenGL texture
  // For a call that has failed with no error code: whether only a lack of memory can be the cause.
  bool is_valid = false;
  bool is_shared = false;  // its memory belongs to another API too
  bool is_wait = false;
  const char* kernel_name = nullptr;  // that clCreateKernel asks for
  cl_program built = nullptr;         // by a build, a compilation or a link
};

// The handles among a call's arguments.
class NamedHandles {
 public:
  // It is inlined so that the other arguments need not outlive the driver's call.
  template <class... Arguments>
  CLLEAK_ALWAYS_INLINE explicit NamedHandles(Arguments... arguments) {
    const auto add = [&](IsHandle auto object, Place) {
      if (size_ < handles_.size()) handles_[size_++] = handle(object);
    };
    for_each_argument(add, arguments...);
  }

  [[nodiscard]] std::span<const Handle> all() const { return std::span(handles_).first(size_); }

 private:
  std::array<Handle, 8> handles_;
  std::size_t size_ = 0;
};

inline bool says_out_of_memory(cl_int error) {
  return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
         error == CL_OUT_OF_HOST_MEMORY;
}

// With no `stack`, it takes one. `error` is 0 for a call that has no error code.
void note_failure(const char* call, Index stack, cl_int error, const NamedHandles& handles,
                  Request request = {});

// Returns `status`, and notes it if that is an error.
template <class... Arguments>
CLLEAK_ALWAYS_INLINE cl_int checked(const char* call, cl_int status, Arguments... arguments) {
  if (status != CL_SUCCESS) [[unlikely]]
    note_failure(call, 0, status, NamedHandles(arguments...));
  return status;
}

// clSVMAlloc has no error code, so a null result counts as a lack of memory only for a valid
// request. This tells whether the context's devices offer that kind of SVM, at that alignment.
bool is_valid_svm_request(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                          cl_uint alignment);

}  // namespace clleak::layer
