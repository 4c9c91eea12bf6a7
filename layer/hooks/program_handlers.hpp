// The handlers of the calls that make and build programs. They hash what goes in, so that the same
// build can be known again; none of it is stored.
#pragma once

#include <functional>
#include <string_view>
#include <tuple>

#include "layer/calls/object_calls.hpp"
#include "layer/calls/quarantine_calls.hpp"
#include "layer/hooks/intercept.hpp"
#include "layer/ledger/growing_table.hpp"

namespace clleak::layer::handlers {

inline std::size_t with_bytes(std::size_t hash, const void* bytes, std::size_t size) {
  return mix(hash, std::hash<std::string_view>()({static_cast<const char*>(bytes), size}));
}

// The driver has accepted these arguments, so they can be read.
struct Program {
  // From source. A string with no length ends at a null.
  static void note(const Creation& creation, cl_program made, cl_context context, cl_uint count,
                   const char** strings, const size_t* lengths, cl_int*) {
    std::size_t hash = 0;
    for (cl_uint i = 0; strings != nullptr && i < count; ++i) {
      const bool has_length = lengths != nullptr && lengths[i] != 0;
      hash = with_bytes(hash, strings[i],
                        has_length ? lengths[i] : std::string_view(strings[i]).size());
    }
    creation.program(made, context, hash);
  }
  // From a binary for each device.
  static void note(const Creation& creation, cl_program made, cl_context context, cl_uint count,
                   const cl_device_id*, const size_t* lengths, const unsigned char** binaries,
                   auto...) {
    std::size_t hash = 0;
    for (cl_uint i = 0; binaries != nullptr && lengths != nullptr && i < count; ++i)
      hash = with_bytes(hash, binaries[i], lengths[i]);
    creation.program(made, context, hash);
  }
  // From an intermediate language.
  static void note(const Creation& creation, cl_program made, cl_context context, const void* code,
                   size_t length, cl_int*) {
    creation.program(made, context, with_bytes(0, code, code != nullptr ? length : 0));
  }
};

struct Build {
  template <class... Rest>
  static cl_int call(const char* name, auto forward, cl_program program, cl_uint count,
                     const cl_device_id* devices, const char* options, Rest... rest) {
    if (std::get<sizeof...(Rest) - 2>(std::tuple(rest...)) != nullptr) lend_to_callback(program);
    const std::size_t settings = std::hash<std::string_view>()(options != nullptr ? options : "");
    count_build(program,
                with_bytes(settings, devices, devices != nullptr ? count * sizeof(void*) : 0));
    // A build is slow anyway, and compilers crash, so it is worth a stack.
    const CallRecorder record_step;
    Index stack = 0;
    record_step([&](Recorder& recorder) {
      stack = locate_call(recorder.stacks.capture(name, ObjectType::program));
    });
    give_back_dependents(handle(program));
    const cl_int status = forward(program, count, devices, options, rest...);
    if (status == CL_SUCCESS) return status;
    note_failure(name, record_step.if_current(stack), status,
                 NamedHandles(program, count, devices, options, rest...), {.built = program});
    return status;
  }
};

}  // namespace clleak::layer::handlers
