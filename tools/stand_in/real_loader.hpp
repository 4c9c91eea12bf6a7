// Finds the loader that the program would get with no stand-in. Another could have other platforms.
#pragma once

#include <string>

namespace clleak::stand_in {

// Absolute.
std::string own_path();

// It has clGetPlatformIDs. Throws std::runtime_error.
void* open_real_loader();

// That loader's own function of that name, or null.
void* real_function(void* loader, const char* name);
// Call it before the first of those is called, and give it the loader's clGetPlatformIDs.
void prepare_real_loader(void* function);

// The function, or null if it belongs to this or another stand-in.
void* outside_stand_ins(void* function);

}  // namespace clleak::stand_in
