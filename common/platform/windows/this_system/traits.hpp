// What code that serves every system has to know about this one.
#pragma once

#include <array>
#include <string_view>

#define CLLEAK_EXPORT extern "C" __attribute__((dllexport))
#define CLLEAK_HIDDEN

namespace clleak::this_system {

// Between the entries of PATH, OPENCL_LAYERS and their like.
inline constexpr char list_separator = ';';
// It chooses the folder for temporary files.
inline constexpr const char* temporary_variable = "TMP";
// Whether a process can act after the last destructor of its libraries.
inline constexpr bool has_last_exit_hook = false;
// Whether compilers that run inside a program can list their code in /tmp/perf-PID.map.
inline constexpr bool has_perf_maps = false;
inline constexpr std::array<std::string_view, 3> refused_options = {"debuginfod", "heap",
                                                                    "print-stand-in"};

}  // namespace clleak::this_system
