#pragma once

#include <string_view>

namespace clleak {

// Makes the module that has this address call its own functions whose names have that prefix, even
// where a module that comes earlier in the lookup order defines them too.
void bind_to_own_functions(const void* address, std::string_view prefix);

}  // namespace clleak
