#include "tools/cli/symbols/bindings.hpp"

namespace clleak {
namespace {

std::string_view binding_by_namespace(std::string_view function) {
  if (function.starts_with("cl::")) return "CLHPP";
  if (function.starts_with("boost::compute::")) return "Boost.Compute";
  return function.starts_with("pyopencl::") ? "PyOpenCL" : "";
}

}  // namespace

bool is_c_library(std::string_view module) {
  return module.starts_with("libc.so") || module.starts_with("ld-linux");
}

bool is_interpreter(std::string_view module) {
  return module.starts_with("python") || module.starts_with("libpython") ||
         module.starts_with("_ctypes.") || module.starts_with("libffi.");
}

bool is_running_python(const Frame& frame) {
  return is_interpreter(frame.module) && frame.function.starts_with("_PyEval_EvalFrame");
}

std::string_view binding_of(const Frame& frame) {
  if (const std::string_view name = binding_by_namespace(frame.function); !name.empty())
    return name;
  // By file as well as by name, since at -g1 some functions have no qualified name.
  if (frame.file.ends_with("/CL/opencl.hpp") || frame.file.ends_with("/CL/cl2.hpp") ||
      frame.file.ends_with("/CL/cl.hpp"))
    return "CLHPP";
  const bool is_pyopencl =
      frame.module.starts_with("_cl.cpython-") || frame.module.starts_with("_cl.abi3") ||
      frame.file.find("-packages/pyopencl/") != std::string::npos ||
      frame.file.find("-packages/pytools/") != std::string::npos ||
      frame.file.starts_with("<pyopencl ") || frame.file.starts_with("<generated code") ||
      frame.file.starts_with("<generated: '");
  return is_pyopencl ? "PyOpenCL" : "";
}

bool is_opencl_binding(std::string_view function) {
  return !binding_by_namespace(function).empty();
}

bool is_binding(const Frame& frame, const std::string& call) {
  const bool is_standard = is_c_library(frame.module) || frame.function.starts_with("std::") ||
                           frame.function.starts_with("__gnu_cxx::") ||
                           frame.file.find("/include/c++/") != std::string::npos;
  // A loader that is linked in, or a shim that calls dlsym.
  const bool is_stub = !call.empty() && frame.function == call;
  return is_standard || is_stub || !binding_of(frame).empty();
}

}  // namespace clleak
