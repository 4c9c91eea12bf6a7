// The functions behind clleak/clleak.h, which looks them up as if they were extensions.
#pragma once

#include <string_view>

namespace clleak::layer {

// Null for any other name.
void* api_function(std::string_view name);

}  // namespace clleak::layer
