// Finds the loader that the program would get with no stand-in. Another could have other platforms.
#pragma once

#include <string>

namespace clleak::stand_in {

// Call it as the stand-in is loaded. Later there is no telling who asked for it, or from which
// working folder.
void note_request();

// A program that was linked with the real library may need symbols of it that no loader has. Where
// no front from the launcher provides those, this does, for all that are bound lazily.
void show_other_exports();

// Absolute.
std::string own_path();

// It has clGetPlatformIDs. Throws std::runtime_error.
void* open_real_loader();

// The function, or null if it belongs to this or another stand-in.
void* outside_stand_ins(void* function);

}  // namespace clleak::stand_in
