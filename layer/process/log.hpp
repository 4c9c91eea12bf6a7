#pragma once

#include <string_view>

namespace clleak::layer {

// One line on stderr.
void say(std::string_view message);

}  // namespace clleak::layer
