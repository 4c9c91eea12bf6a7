// Code that stands between a program's own lines and OpenCL, and so is no place for a finding.
#pragma once

#include <string>
#include <string_view>

#include "common/text/module_names.hpp"
#include "tools/cli/model/stack.hpp"

namespace clleak {

// These three take the name of a module's file.
bool is_libffi(std::string_view module);
bool is_interpreter(std::string_view module);
bool is_native_half_of_java_binding(std::string_view module);

// Whether it is the interpreter's own loop. Such frames give way to Python's, if those are known.
bool is_running_python(const Frame& frame);

// On Windows, the code that calls main or starts a thread is linked into the program itself.
bool is_linked_start_up_code(const Frame& frame);

// Whether it calls the program's tests or workers. What lies beyond did not ask for their calls.
bool runs_tests_or_workers(const Frame& frame);

// "CLHPP", "Boost.Compute" or "PyOpenCL" if the frame is in one of those, whose objects own their
// handles. Otherwise it is empty.
std::string_view binding_of(const Frame& frame);

// Whether the function is part of a library that wraps OpenCL calls one for one.
bool is_opencl_binding(std::string_view function);

// The standard libraries count too: make_shared<cl::Buffer> must not merge all of its callers. So
// do pytest and multiprocessing. `call` is the OpenCL function that the stack leads to.
bool is_binding(const Frame& frame, const std::string& call);

}  // namespace clleak
