// What code that serves every system has to know about this one.
#pragma once

#include <array>
#include <string_view>

#define CLLEAK_EXPORT extern "C" __attribute__((visibility("default")))
#define CLLEAK_HIDDEN [[gnu::visibility("hidden")]]

namespace clleak::this_system {

// Between the entries of PATH, OPENCL_LAYERS and their like.
inline constexpr char list_separator = ':';
// It chooses the folder for temporary files.
inline constexpr const char* temporary_variable = "TMPDIR";
// Whether a process can act after the last destructor of its libraries.
inline constexpr bool has_last_exit_hook = true;
// Whether compilers that run inside a program can list their code in /tmp/perf-PID.map.
inline constexpr bool has_perf_maps = true;
inline constexpr std::array<std::string_view, 0> refused_options{};

}  // namespace clleak::this_system
