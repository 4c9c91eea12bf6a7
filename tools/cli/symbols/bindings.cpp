#include "tools/cli/symbols/bindings.hpp"

#include <algorithm>
#include <array>

#include "common/text/strings.hpp"

namespace clleak {
namespace {

std::string_view binding_by_namespace(std::string_view function) {
  if (function.starts_with("cl::")) return "CLHPP";
  if (function.starts_with("boost::compute::")) return "Boost.Compute";
  return function.starts_with("pyopencl::") ? "PyOpenCL" : "";
}

bool is_in_java_package(const Frame& frame, std::initializer_list<std::string_view> packages) {
  return frame.is_java() && std::ranges::any_of(packages, [&](std::string_view package) {
           return frame.function.starts_with(package);
         });
}

bool is_in_python_file(const Frame& frame, std::initializer_list<std::string_view> files) {
  return frame.is_python() && std::ranges::any_of(files, [&](std::string_view file) {
           return contains(frame.file, file);
         });
}

// Such code may release the program's objects, or make a call that the program has handed to it.
bool is_in_runner(const Frame& frame) {
  return runs_tests_or_workers(frame) ||
         is_in_python_file(frame, {"/_pytest/", "/multiprocessing/", "/unittest/"});
}

}  // namespace

bool is_libffi(std::string_view module) {
  return module.starts_with("libffi.") || module.starts_with("libffi-") ||
         is_windows_name(module, "ffi-");
}

bool is_interpreter(std::string_view module) {
  return module.starts_with("python") || module.starts_with("libpython") ||
         module.starts_with("_ctypes.") || module.starts_with("_cffi_backend.") ||
         is_libffi(module);
}

// JNA unpacks its library under a random name.
bool is_native_half_of_java_binding(std::string_view module) {
  return is_libffi(module) || module.starts_with("libjnidispatch") ||
         is_windows_name(module, "jna") || is_windows_name(module, "jnidispatch") ||
         is_windows_name(module, "jocl") || is_windows_name(module, "lwjgl") ||
         (module.starts_with("jna") && contains(module, ".tmp")) || module.starts_with("libJOCL") ||
         module.starts_with("libjocl") || module.starts_with("liblwjgl");
}

bool is_linked_start_up_code(const Frame& frame) {
  constexpr std::array<std::string_view, 14> functions = {
      "mainCRTStartup",         "wmainCRTStartup",
      "WinMainCRTStartup",      "wWinMainCRTStartup",
      "__tmainCRTStartup",      "__scrt_common_main",
      "__scrt_common_main_seh", "invoke_main",
      "pthread_create_wrapper", "execute_native_thread_routine",
      "DllMainCRTStartup",      "_DllMainCRTStartup",
      "__DllMainCRTStartup",    "dllmain_dispatch"};
  return (is_windows_name(frame.module, "", ".exe") || is_windows_name(frame.module, "")) &&
         std::ranges::count(functions, frame.function) > 0;
}

bool runs_tests_or_workers(const Frame& frame) {
  return is_in_python_file(
             frame, {"/pluggy/", "/_pytest/python.py", "/_pytest/runner.py", "/clleak_pytest.py",
                     "/multiprocessing/process.py", "/concurrent/futures/", "/threading.py",
                     "/unittest/suite.py"}) ||
         is_in_java_package(frame, {"org.junit.platform.", "org.junit.runners.",
                                    "org.testng.internal.", "com.sun.tools.javac.launcher."});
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
      frame.module.starts_with("_cl.cpython-") || is_windows_name(frame.module, "_cl.", ".pyd") ||
      frame.module.starts_with("_cl.abi3") ||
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
                           frame.file.find("/include/c++/") != std::string::npos ||
                           is_in_java_package(frame, {"java.", "jdk.", "sun."});
  const bool passes_handles_on =
      is_libffi(frame.module) ||
      is_in_java_package(frame, {"com.sun.jna.", "org.jocl.", "org.lwjgl.", "com.jogamp.opencl."});
  // A loader that is linked in, or a shim that calls dlsym.
  const bool is_stub = !call.empty() && frame.function == call;
  // An allocator that the program defines for its language, or that Rust links in.
  const bool only_allocates =
      !call.starts_with("cl") && !call.empty() &&
      (frame.function.starts_with("operator new") ||
       frame.function.starts_with("operator delete") || frame.function.starts_with("__rust_") ||
       frame.file.starts_with("/rustc/"));
  return is_standard || only_allocates || is_in_runner(frame) || passes_handles_on || is_stub ||
         !binding_of(frame).empty();
}

}  // namespace clleak
