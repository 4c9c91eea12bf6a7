// What a failed create, build, argument, enqueue or wait means for the recorder.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>

#include "common/platform/inlining.hpp"
#include "layer/calls/driver.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// What the call was to create.
struct Request {
  ObjectType type = ObjectType::link;
  std::uint64_t bytes = 0;
  // For a call that has no error code: whether only a lack of memory can have made it fail.
  bool is_valid = false;
};

// The handles among a call's arguments, alone or in a list that follows its count.
class NamedHandles {
 public:
  // It is inlined so that the other arguments need not outlive the driver's call.
  template <class... Arguments>
  CLLEAK_ALWAYS_INLINE explicit NamedHandles(Arguments... arguments) {
    cl_uint count = 0;
    (note(arguments, count), ...);
  }

  [[nodiscard]] std::span<const Handle> all() const { return std::span(handles_).first(size_); }

 private:
  template <class Argument>
  CLLEAK_ALWAYS_INLINE void note(Argument argument, cl_uint& count) {
    using Element = std::remove_pointer_t<Argument>;
    if constexpr (std::is_same_v<Argument, cl_uint>) {
      count = argument;
    } else if constexpr (IsHandle<Argument>) {
      add(handle(argument));
    } else if constexpr (std::is_const_v<Element> && IsHandle<std::remove_const_t<Element>>) {
      for (cl_uint i = 0; argument != nullptr && i < count && size_ < handles_.size(); ++i)
        add(handle(argument[i]));
    }
  }
  void add(Handle named) {
    if (size_ < handles_.size()) handles_[size_++] = named;
  }

  std::array<Handle, 8> handles_;
  std::size_t size_ = 0;
};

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

// Whether the context's devices offer that kind of SVM, at that alignment.
bool is_valid_svm_request(cl_context context, cl_svm_mem_flags flags, cl_uint alignment);

// 0 if that cannot be told.
std::uint64_t size_of_image(const cl_image_format* format, const cl_image_desc* description);

}  // namespace clleak::layer
