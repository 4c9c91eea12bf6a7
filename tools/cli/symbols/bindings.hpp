// Code that stands between a program's own lines and OpenCL, and so is no place for a finding.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/model/stack.hpp"

namespace clleak {

// These two take the name of a module's file.
bool is_c_library(std::string_view module);
bool is_interpreter(std::string_view module);

// Whether it is the interpreter's own loop. Such frames give way to Python's if the thread has the
// GIL.
bool is_running_python(const Frame& frame);

// "CLHPP", "Boost.Compute" or "PyOpenCL" if the frame is in one of those. Otherwise it is empty.
std::string_view binding_of(const Frame& frame);

// Whether the function is part of a library that wraps OpenCL calls one for one.
bool is_opencl_binding(std::string_view function);

// The standard libraries count too: make_shared<cl::Buffer> must not merge all of its callers.
// `call` is the OpenCL function that the stack leads to.
bool is_binding(const Frame& frame, const std::string& call);

}  // namespace clleak
