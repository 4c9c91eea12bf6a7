// Well-known modules, by the names of their files on any system. A report from one system may be
// read on another.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "common/text/strings.hpp"

namespace clleak {

// Windows ignores the case of a name, and writes it as whoever asked for the file did. `start` and
// `end` are in lower case.
inline bool is_windows_name(std::string_view name, std::string_view start,
                            std::string_view end = ".dll") {
  const auto matches = [](std::string_view text, std::string_view lower) {
    return std::ranges::equal(text, lower, [](char letter, char wanted) {
      return (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) == wanted;
    });
  };
  return name.size() >= start.size() + end.size() && matches(name.substr(0, start.size()), start) &&
         matches(name.substr(name.size() - end.size()), end);
}

inline bool is_dll_called(std::string_view name, std::initializer_list<std::string_view> stems) {
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return name.size() == stem.size() + 4 && is_windows_name(name, stem);
  });
}

inline bool is_shared_library(std::string_view name) {
  return contains(name, ".so") || is_windows_name(name, "") || is_windows_name(name, "", ".pyd");
}

// Without what tells its system or its version.
inline std::string_view stem_of_module(std::string_view name) {
  const bool has_suffix = is_windows_name(name, "") || is_windows_name(name, "", ".exe");
  return name.substr(0, has_suffix ? name.rfind('.') : name.find(".so"));
}

// Whether it has the code that calls main, starts threads and runs exit().
inline bool runs_programs(std::string_view name) {
  return name == "libc.so.6" || is_windows_name(name, "msvcr") ||
         is_dll_called(name, {"ntdll", "kernel32", "kernelbase", "ucrtbase", "ucrtbased"});
}

inline bool is_c_library(std::string_view name) {
  return name.starts_with("libc.so") || name.starts_with("ld-linux") || runs_programs(name);
}

inline bool is_cxx_library(std::string_view name) {
  return name.starts_with("libstdc++") || name.starts_with("libc++") ||
         is_windows_name(name, "msvcp");
}

inline bool is_jvm(std::string_view name) {
  return name == "libjvm.so" || is_dll_called(name, {"jvm"});
}

inline bool is_python_extension(std::string_view name) {
  return contains(name, ".cpython-") || is_windows_name(name, "", ".pyd");
}

// A wheel of Python's adds a hash to the name of its copy.
inline bool has_loaders_name(std::string_view name) {
  return name.starts_with("libOpenCL.") || name.starts_with("libOpenCL-") ||
         is_dll_called(name, {"opencl", "libopencl"}) || is_windows_name(name, "opencl-");
}

}  // namespace clleak
