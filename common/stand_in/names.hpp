// The names by which programs ask for a loader, and by which clleak knows its own stand-in.
#pragma once

namespace clleak {

inline constexpr const char* loader_name = "libOpenCL.so.1";
// It is meant for the linker, but some programs open it.
inline constexpr const char* loader_link_name = "libOpenCL.so";

// A symbol that only the stand-in exports.
inline constexpr const char* stand_in_mark = "clleak_stand_in";

}  // namespace clleak
