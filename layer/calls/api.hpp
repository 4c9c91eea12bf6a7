// The functions behind clleak/clleak.h, which looks them up through clleak_find. They can also be
// looked up as extensions.
#pragma once

#include <string_view>

namespace clleak::layer {

// Null for any other name.
void* api_function(std::string_view name);

}  // namespace clleak::layer
